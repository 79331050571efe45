-- What the folder of states adds. Private to the build, and empty without one.

-- One row if the run was given a folder of states.
CREATE TABLE state_folders (files INTEGER);

-- One row per file in it that is a state, or that a root module takes for one.
CREATE TABLE state_file_facts (path VARCHAR, is_claimed BOOLEAN);

-- One row per root module and file that its backend fits. A greater strength is a better fit.
CREATE TABLE state_claims (repo VARCHAR, root VARCHAR, path VARCHAR, strength INTEGER);

-- One row per environment. The model states describes the columns.
CREATE TABLE state_facts (
    repo VARCHAR,
    root VARCHAR,
    environment VARCHAR,
    workspace VARCHAR,
    backend VARCHAR,
    path VARCHAR,
    status VARCHAR,
    reason VARCHAR,
    instances INTEGER
);

-- One row per repetition and environment whose impacts rest on the instances of a state.
CREATE TABLE state_impacts (repo VARCHAR, repetition_id VARCHAR, root VARCHAR, environment VARCHAR);

-- One row per environment and block whose instances, or whose followers', the state has otherwise
-- than the source. The module calls around such a block have rows too.
CREATE TABLE state_mismatches (
    repo VARCHAR,
    root VARCHAR,
    environment VARCHAR,
    block_repo VARCHAR,
    module_dir VARCHAR,
    address VARCHAR
);

-- One row per environment and block that the next apply would shift, or leave without addresses.
CREATE TABLE pending_shift_facts (
    repo VARCHAR,
    root VARCHAR,
    environment VARCHAR,
    block_repo VARCHAR,
    module_dir VARCHAR,
    address VARCHAR,
    instance VARCHAR, -- one of those that change
    former_instance VARCHAR, -- its address in the state, if that is lost
    element_before VARCHAR, -- what it stands for in the state, if that has a name that may be shown
    element_after VARCHAR,
    replaced INTEGER, -- or destroyed and created again at another address
    updated INTEGER,
    undetermined INTEGER,
    downstream INTEGER, -- instances of other blocks that change because these do
    replaced_types VARCHAR,
    defaults VARCHAR -- variables that would explain it, had the last apply overridden them
);
