-- One row per positional repetition, with what advice on keying it has to keep.
-- Names of arguments and blocks are separated by spaces.
CREATE TABLE rekeying_facts (
    repo VARCHAR,
    repetition_id VARCHAR,
    gate_kind VARCHAR, -- on_off, single, nested or other, if the count has a condition
    gate VARCHAR, -- the condition for a single instance, or else for any; null if it is long
    is_capped BOOLEAN, -- the count is the lesser of two numbers
    is_switched BOOLEAN, -- the count is a variable that every call sets by a condition, to 1 or 0
    is_product BOOLEAN, -- it repeats over a flattened product of a list and a range
    listed VARCHAR, -- the list as the block reads it, if the count is its length
    listed_map VARCHAR, -- the map whose keys or values it selects from
    matched_leader VARCHAR, -- a block that it follows, and has one instance for each of
    indexed_blocks VARCHAR, -- the counted blocks that it selects from by its index
    numbered_arguments VARCHAR, -- those that use the index for more than that list or a block
    single_list_arguments VARCHAR, -- those that use it only for an element of any one list
    joined_pools VARCHAR, -- those whose instances it selects from after a concat
    reads_only_ids BOOLEAN,
    id_arguments VARCHAR, -- the paths of those that take only IDs by position
    updated_arguments VARCHAR, -- the paths of those that shift, and are known to update in place
    ignored_arguments VARCHAR, -- those that ignore_changes covers whole
    is_replaced BOOLEAN, -- an argument that shifts forces replacement, if only one in a nested block
    shared_triggers VARCHAR, -- lists, leaders or other: what triggers hold that all instances share
    is_inert BOOLEAN, -- it is a null_resource with no provisioner
    keeps_objects BOOLEAN -- destroying an instance leaves its remote object in place
);

-- One row per literal that spells out a fixed choice, such as ["tcp", "udp"].
CREATE TABLE closed_lists (
    repo VARCHAR, origin_repo VARCHAR, path VARCHAR, line INTEGER, name VARCHAR
);
