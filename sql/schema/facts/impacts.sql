CREATE TABLE impacts (
    repetition_id VARCHAR,
    root_repo VARCHAR,
    root VARCHAR,
    environment VARCHAR,
    status VARCHAR,
    unknown_reason VARCHAR,
    collection VARCHAR,
    collection_repo VARCHAR,
    collection_path VARCHAR,
    collection_line INTEGER,
    elements INTEGER,
    removed_element VARCHAR,
    updated INTEGER,
    replaced INTEGER,
    destroyed INTEGER,
    undetermined INTEGER,
    keyed_updated INTEGER,
    keyed_replaced INTEGER,
    keyed_destroyed INTEGER,
    replaced_types VARCHAR,
    append_shifts BOOLEAN,
    shifts VARCHAR
);

COMMENT ON TABLE impacts IS 'One row per positional repetition, environment and collection: what the worst single removal would plan.';
COMMENT ON COLUMN impacts.repetition_id IS 'The repetition, in repetitions.';
COMMENT ON COLUMN impacts.root_repo IS 'The root module''s repository, which may call the repetition''s from outside.';
COMMENT ON COLUMN impacts.root IS 'The root''s folder.';
COMMENT ON COLUMN impacts.environment IS 'The root''s environment.';
COMMENT ON COLUMN impacts.status IS 'known, or unknown with the counts null.';
COMMENT ON COLUMN impacts.unknown_reason IS 'Why the impact is not known.';
COMMENT ON COLUMN impacts.collection IS 'The collection that the element is removed from.';
COMMENT ON COLUMN impacts.collection_repo IS 'The collection''s repository.';
COMMENT ON COLUMN impacts.collection_path IS 'The collection''s file.';
COMMENT ON COLUMN impacts.collection_line IS 'The collection''s line.';
COMMENT ON COLUMN impacts.elements IS 'How many elements the collection has.';
COMMENT ON COLUMN impacts.removed_element IS 'The element whose removal costs most, by the name that would be its key, or by position.';
COMMENT ON COLUMN impacts.updated IS 'Resource instances updated in place, chained ones included.';
COMMENT ON COLUMN impacts.replaced IS 'Resource instances replaced.';
COMMENT ON COLUMN impacts.destroyed IS 'Resource instances destroyed and not created again.';
COMMENT ON COLUMN impacts.undetermined IS 'Resource instances whose action cannot be told.';
COMMENT ON COLUMN impacts.keyed_updated IS 'What updated would be with stable keys.';
COMMENT ON COLUMN impacts.keyed_replaced IS 'What replaced would be with stable keys.';
COMMENT ON COLUMN impacts.keyed_destroyed IS 'What destroyed would be with stable keys.';
COMMENT ON COLUMN impacts.replaced_types IS 'The types of the needlessly replaced instances, separated by spaces.';
COMMENT ON COLUMN impacts.append_shifts IS 'Whether even adding an element at the end can shift others.';
COMMENT ON COLUMN impacts.shifts IS 'The first shifted addresses, as a JSON array of address, before, after and action.';
