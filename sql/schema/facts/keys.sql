-- One row per positional repetition that reads the elements of a list, with the best key that
-- analysis/identity/keys.py finds among the fields that it reads.
CREATE TABLE key_facts (
    repo VARCHAR,
    repetition_id VARCHAR,
    fields VARCHAR, -- a JSON list of the one that ranks first; empty for the whole element
    argument VARCHAR, -- what it feeds
    only_selects BOOLEAN, -- it only looks up the value of that argument
    identifies BOOLEAN, -- that argument identifies or names the instance
    is_enough BOOLEAN, -- it does so with no other field, and every element has this one
    is_paired BOOLEAN, -- it is no name of the instance's own, and another list feeds its identity too
    is_setting BOOLEAN, -- it is a size, a type, a document, a collection or the like
    obstacle VARCHAR, -- why it is no key: after_apply, sensitive, position, or maybe_ after_apply or secret
    is_validation BOOLEAN, -- the elements are the validation options of a certificate
    is_chunked BOOLEAN, -- the elements are the chunks of a list
    is_trimmed BOOLEAN, -- the key is the whole element, which the block trims
    is_as_read BOOLEAN, -- every element that the block reads has the fields, under these names
    is_read_whole BOOLEAN, -- the block takes no field of the elements that it reads
    collection VARCHAR, -- the list, as the block knows it
    is_counted BOOLEAN, -- no other list sets the count
    fed_arguments VARCHAR, -- all that the list feeds, separated by spaces
    derived_arguments VARCHAR, -- likewise, with those fed by other lists made from the same elements
    nullable_fields VARCHAR, -- like fields: those that an element may lack, or leave null
    reference_fields VARCHAR -- like fields: those of a variable that hold IDs or ARNs; '' is the element
);

-- One row per block that a fix would give new keys, with the key that it chose from today's values.
CREATE TABLE fix_key_facts (
    repo VARCHAR,
    module_dir VARCHAR,
    address VARCHAR,
    fields VARCHAR, -- a JSON list of those that make the key together; empty for the whole element
    is_map_key BOOLEAN, -- the collection is a map, whose own keys serve
    is_added BOOLEAN, -- the fix first writes the key into the collection
    for_each VARCHAR, -- its new expression, if that is short and needs no other edit
    with_callers BOOLEAN -- as in fix_facts
);
