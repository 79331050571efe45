-- What the inputs of calls do inside third-party modules. Private to the build.
-- repo is the root module's, and call_repo, module_dir and address are the module block's.
-- Other facts refer to these rows by repetition_id, though repetition_facts has no row for them.

-- One row per folder that is a copy of somebody else's module.
CREATE TABLE vendored_modules (repo VARCHAR, module_dir VARCHAR);

-- One row per call and call within its remote module, at any depth, that could not be followed.
CREATE TABLE inner_call_gaps (
    repo VARCHAR,
    module_dir VARCHAR,
    address VARCHAR,
    inner_address VARCHAR,
    package VARCHAR,
    reason VARCHAR
);

-- One row per list that a call passes, and use of a position in it by a block that is switched on.
CREATE TABLE call_shift_facts (
    repo VARCHAR,
    repetition_id VARCHAR, -- the same for all uses of one list under one construct
    call_repo VARCHAR,
    module_dir VARCHAR,
    address VARCHAR,
    name VARCHAR, -- the first input that is given the list
    construct VARCHAR,
    position_decides VARCHAR, -- identity or value
    input VARCHAR,
    is_keyed_by_caller BOOLEAN, -- the input is a map, whose keys the caller makes from positions
    block VARCHAR, -- its address within the module; null if the call was not followed
    type VARCHAR,
    argument VARCHAR,
    follows BOOLEAN, -- the block gets the position from another block
    is_spread BOOLEAN,
    keyed_input VARCHAR, -- another input, from which the module makes this type under stable keys
    root VARCHAR
);

-- One row per input of a call and block inside that cannot be planned because of it.
CREATE TABLE call_key_facts (
    repo VARCHAR,
    repetition_id VARCHAR,
    call_repo VARCHAR,
    module_dir VARCHAR,
    address VARCHAR,
    input VARCHAR,
    block VARCHAR,
    construct VARCHAR
);
