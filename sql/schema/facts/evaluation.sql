-- What evaluating each root with today's values found. Private to the build.

-- One row per count or for_each, root and distinct outcome, with the first environment that gave it.
CREATE TABLE expansion_facts (
    repo VARCHAR,
    repetition_id VARCHAR,
    outcome VARCHAR, -- known, empty, after apply, partly after apply, unknown or refused
    detail VARCHAR, -- the attribute that is not known yet, or the reason
    root VARCHAR,
    environment VARCHAR,
    expression VARCHAR -- only for a block in another repository than the root
);

-- One row per count or for_each, root of its repository, and number of instances: the most that it
-- has in one instance of its module, in some environment. Null if that is not known.
CREATE TABLE size_facts (repo VARCHAR, repetition_id VARCHAR, root VARCHAR, most INTEGER);

-- One row per count or for_each, root, and module call on the way to a place where it has instances
-- in some environment, or may have.
CREATE TABLE live_call_facts (repo VARCHAR, repetition_id VARCHAR, root VARCHAR, address VARCHAR);

-- One row per variable that a positional block may rest on, and root module that leaves it unset in
-- some environment. Examples and roots with stated environments have none.
CREATE TABLE root_variable_facts (
    repo VARCHAR,
    root VARCHAR,
    module_dir VARCHAR,
    path VARCHAR,
    name VARCHAR,
    set_in VARCHAR -- a CI job, a script, or a variables file of no known environment, that sets it
);

-- One row per import block and ID that it evaluates to. Sensitive IDs have none.
CREATE TABLE import_facts (
    repo VARCHAR,
    module_dir VARCHAR,
    path VARCHAR,
    line INTEGER,
    address VARCHAR,
    type VARCHAR,
    import_id VARCHAR, -- with ${…} for text that is not known
    known_start VARCHAR -- the text before the first of those; null if all is known
);
