-- One row per positional repetition, with what advice on keying it has to keep.
-- Names of arguments and blocks are separated by spaces.
CREATE TABLE rekeying_facts (
    repo VARCHAR,
    repetition_id VARCHAR,
    gate_kind VARCHAR, -- on_off, single, nested or other, if the count has a condition
    gate VARCHAR, -- the condition for a single instance, or else for any; null if it is long
    is_switched BOOLEAN, -- the count is a variable that every call sets by a condition, to 1 or 0
    is_off BOOLEAN, -- its condition compares unlike types, or is looked up in a written table whose every entry is off
    is_off_in_calls BOOLEAN, -- every real call in its group passes a constant, or leaves a default, that switches it off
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
    always_reruns BOOLEAN, -- its triggers hold a value that is new on every run
    is_rotated BOOLEAN, -- no list limits the numbers in its keys, and they only cycle through lists
    only_numbers BOOLEAN, -- its keys count a list, of whose elements it reads nothing
    is_inert BOOLEAN, -- it is a null_resource with no provisioner
    acts_locally BOOLEAN, -- replacing it only writes a local file, or runs a local command that creates
    keeps_objects BOOLEAN -- destroying an instance leaves its remote object in place
);

-- One row per positional repetition, with the factors of its count and the blocks around it.
-- Expressions are in JSON lists, with null for one that is too long to quote.
CREATE TABLE count_facts (
    repo VARCHAR,
    repetition_id VARCHAR,
    counted_lists VARCHAR, -- those whose lengths are factors
    multiplied_lists VARCHAR, -- those of which it has every combination, if there are several
    switches VARCHAR, -- the factors that are 0 or 1
    numbers VARCHAR, -- all other factors
    of_leader VARCHAR, -- all or some, if it is sure to have an instance for so many of matched_leader's
    alike_blocks VARCHAR, -- those that it reads one to one, other than pools
    unlike_blocks VARCHAR, -- the others that it reads by position
    sibling VARCHAR, -- a block that is counted alike, and reads the list that it counts
    suppliers VARCHAR, -- the module calls from whose outputs it picks
    supplied_arguments VARCHAR, -- those that pick from such an output, or from a block
    list_readers VARCHAR, -- what reads its instances in a way that new keys would break
    alike_readers VARCHAR, -- what else would break if the alike_blocks that have no finding got those keys
    key_lookups VARCHAR, -- JSON pairs: a block that takes over its keys, and one with other keys that it indexes by them
    position_test VARCHAR -- what singles out elements by position, as i > 0 does; '' if it is long
);

-- One row per positional repetition, list that it repeats over or selects from, and other block that
-- reads an element of that list by a fixed index.
CREATE TABLE fixed_list_facts (repo VARCHAR, repetition_id VARCHAR, name VARCHAR, is_repeated_over BOOLEAN, reader VARCHAR);

-- One row per literal, other than a variable's value, that only counts up, such as ["1", "2"].
CREATE TABLE numbering_lists (
    repo VARCHAR, origin_repo VARCHAR, path VARCHAR, line INTEGER, name VARCHAR
);

-- One row per literal that spells out a fixed choice, such as ["tcp", "udp"].
CREATE TABLE closed_lists (
    repo VARCHAR, origin_repo VARCHAR, path VARCHAR, line INTEGER, name VARCHAR
);
