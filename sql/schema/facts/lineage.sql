-- What tracing found, whatever today's values are. Private to the build.

-- One row per count, for_each or dynamic.
CREATE TABLE repetition_facts (
    repetition_id VARCHAR,
    repo VARCHAR,
    module_dir VARCHAR,
    path VARCHAR,
    line INTEGER,
    address VARCHAR,
    block_kind VARCHAR,
    type VARCHAR,
    construct VARCHAR,
    label VARCHAR, -- a dynamic block's path within its block
    expression VARCHAR,
    certain_kind VARCHAR, -- of the expression's value, if it can have no other
    certain_element_kind VARCHAR, -- likewise, of a set's elements
    min_instances BIGINT, -- null is unbounded
    max_instances BIGINT,
    growable BOOLEAN, -- adding to a literal collection would lift max_instances
    numbered_keys BOOLEAN, -- the keys hold a number from range()
    named_keys BOOLEAN, -- the keys hold something of an element
    conditions INTEGER,
    has_both BOOLEAN,
    gap VARCHAR, -- why the expression could not be traced
    shadows VARCHAR, -- the outer iterator that a dynamic block hides
    hidden_fields VARCHAR, -- fields it reads that only the outer element has
    is_spread BOOLEAN NOT NULL, -- a pool that a list only assigns or places, or a follower of one
    is_placed_round_robin BOOLEAN NOT NULL -- a pool that only cycles through zones or subnets
);

-- One row per way in which a repetition depends on a collection.
--   driver: the collection decides how many instances there are (how: outer, if its length sizes the
--           outer loop of a product)
--   key:    instance keys hold a position in it (how: index, or maybe if it may be a map)
--   pick:   an argument reads the element at the instance's position (how: index, wrapped, element)
--   value:  under other keys, an argument comes from a position in it
--   filter: it decides which elements a driver has, without being where they are written
--   length: an argument of a block that it shifts is computed from its length
CREATE TABLE dependence_facts (
    repo VARCHAR,
    repetition_id VARCHAR,
    source_number INTEGER,
    role VARCHAR,
    how VARCHAR,
    position_decides VARCHAR, -- identity or value, if a position in the collection certainly does
    argument VARCHAR,
    written VARCHAR, -- the collection as the argument spells it, if it has no known origin
    is_sorted BOOLEAN, -- its elements are sorted, and so not in the order in which they are written
    paired_with VARCHAR, -- the other list that a value is read from, at the position in this one
    counted_at VARCHAR -- the for expression that puts the position in a key, if another module has it
);

-- One row per loop whose position in such a collection the keys hold.
CREATE TABLE key_position_facts (
    repo VARCHAR,
    repetition_id VARCHAR,
    source_number INTEGER,
    is_fallback BOOLEAN, -- they hold it only where something is not set
    fields VARCHAR, -- those of the loop's element that displace it, separated by spaces
    sufficient VARCHAR, -- those among them that together keep it out
    needs_null BOOLEAN, -- a type requires one of them
    is_outranked BOOLEAN, -- another loop's position gets into the keys more readily
    is_nested BOOLEAN -- the origins are those of a collection that has the list within an element
);

-- One row per place that decides the elements of such a collection.
CREATE TABLE origin_facts (
    repo VARCHAR,
    repetition_id VARCHAR,
    source_number INTEGER,
    kind VARCHAR, -- literal, file, input, outside, block or range
    name VARCHAR,
    origin_repo VARCHAR,
    origin_path VARCHAR,
    origin_line INTEGER,
    origin_repetition_id VARCHAR, -- for a block
    elements INTEGER, -- for a literal
    via VARCHAR, -- the named values on the way back, joined by ' < '
    can_shift BOOLEAN, -- it is a list that is in use, or a positional block
    is_fallback BOOLEAN, -- it is a data source that its module reads in place of a variable
    is_in_loop BOOLEAN, -- it is a literal that a for expression makes for each element of another collection
    is_map BOOLEAN,
    follows_input BOOLEAN, -- a concat puts it after a list that is made from a variable
    sole_calls VARCHAR, -- the calls around the module without which it would not arrive, separated by spaces
    namesake_input VARCHAR, -- for an unfollowed module's output, the call's input of that name
    namesake_line INTEGER
);

-- One row per repetition and positional block that it follows, directly or not. The
-- leader may be in a module of another repository, and is judged as this repository calls it.
CREATE TABLE leader_facts (
    repo VARCHAR,
    repetition_id VARCHAR,
    leader_id VARCHAR
);

-- One row per argument of a repetition, block that it reads by position, and place that decides a
-- collection behind that block. A called module's block has only those of the call that is read.
CREATE TABLE inherited_facts (
    repo VARCHAR,
    repetition_id VARCHAR,
    argument VARCHAR, -- at the top level of the block
    leader_id VARCHAR,
    kind VARCHAR, -- from here to is_in_loop, as in origin_facts
    name VARCHAR,
    origin_repo VARCHAR,
    origin_path VARCHAR,
    origin_line INTEGER,
    elements INTEGER,
    via VARCHAR,
    is_fallback BOOLEAN,
    is_in_loop BOOLEAN,
    is_passed_on BOOLEAN, -- no block on the way keeps what is read from it, as an update keeps an ID
    is_counted BOOLEAN -- it also gives its size to the block that reads it
);

-- One row per argument of a positional block that forces replacement, and resource that it reads
-- which is itself replaced by any change to the block's list, as by the keepers of a random ID.
CREATE TABLE keeper_facts (
    repo VARCHAR,
    repetition_id VARCHAR,
    argument VARCHAR,
    keeper VARCHAR,
    collection VARCHAR
);

-- One row per after_apply, deferred, impure or sensitive value that a count or for_each depends on.
-- repo is the repository that was traced, which may only call the repetition's.
CREATE TABLE taint_facts (
    repo VARCHAR,
    repetition_id VARCHAR,
    kind VARCHAR,
    subject VARCHAR, -- the attribute of upstream, the function, or the sensitive value
    in_keys BOOLEAN,
    has_written_keys BOOLEAN, -- every branch of the expression spells its keys out
    doubtful BOOLEAN, -- it is from one of several callers, or lifted out of a value by try()
    upstream_repo VARCHAR,
    upstream_dir VARCHAR,
    upstream_path VARCHAR,
    upstream_line INTEGER,
    upstream VARCHAR,
    upstream_type VARCHAR,
    upstream_repetition_id VARCHAR,
    of_one_instance BOOLEAN, -- a constant key selects the instance of upstream
    obstacle VARCHAR, -- what makes it unknown here: try, can, set, filter, compact, distinct, depends_on or reference
    obstacle_path VARCHAR,
    obstacle_line INTEGER,
    obstacle_address VARCHAR, -- the block that has the depends_on or the reference
    awaited VARCHAR, -- the blocks that it names
    called_in VARCHAR, -- the local value that calls an impure function
    called_when VARCHAR -- what must hold for its result to be used, such as "var.force is true"
);

-- One row per doubtful value in taint_facts, and argument of a module call at which it enters.
CREATE TABLE passed_taint_facts (
    repo VARCHAR,
    repetition_id VARCHAR,
    upstream_path VARCHAR,
    upstream VARCHAR,
    subject VARCHAR,
    caller_repo VARCHAR,
    caller_dir VARCHAR,
    path VARCHAR,
    line INTEGER,
    address VARCHAR,
    argument VARCHAR
);

-- One row per read of a block's id or, with a fixed_index, of one of its instances. A read that
-- may reach several blocks has a row for each, with the same read_offset. The id of a data source
-- has a row only where its type has none.
CREATE TABLE read_facts (
    repo VARCHAR,
    module_dir VARCHAR,
    path VARCHAR,
    line INTEGER,
    address VARCHAR,
    read_offset INTEGER,
    target VARCHAR,
    target_type VARCHAR,
    target_repo VARCHAR,
    target_dir VARCHAR,
    target_arguments VARCHAR,
    target_repetition_id VARCHAR,
    fixed_index VARCHAR, -- as written between brackets: a number, or a key that holds one
    attribute VARCHAR, -- of that instance, if one is written after the index
    is_listed BOOLEAN, -- it is a position in a list of instances that have other keys
    is_offset BOOLEAN -- a concat puts other elements before the instances
);

-- One row per backend and terraform_remote_state whose settings are written out and name one state.
CREATE TABLE state_place_facts (
    repo VARCHAR,
    module_dir VARCHAR,
    path VARCHAR,
    address VARCHAR, -- of the data source; null for the module's own backend
    place VARCHAR -- a digest of the settings that name the state
);
