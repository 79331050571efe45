CREATE TABLE provider_types (
    type VARCHAR NOT NULL,
    provider VARCHAR NOT NULL,
    provider_version VARCHAR,
    has_id BOOLEAN NOT NULL,
    id_copies VARCHAR,
    identity VARCHAR[] NOT NULL,
    import_format VARCHAR,
    imports_arn BOOLEAN NOT NULL,
    regional BOOLEAN NOT NULL,
    holds VARCHAR
);

COMMENT ON TABLE provider_types IS 'One row per resource type in the shipped catalogue or a provider schema file.';
COMMENT ON COLUMN provider_types.type IS 'The resource type, such as aws_s3_bucket.';
COMMENT ON COLUMN provider_types.provider IS 'The provider''s name without its namespace, such as aws.';
COMMENT ON COLUMN provider_types.provider_version IS 'The version the facts came from. Null for a type from a schema file.';
COMMENT ON COLUMN provider_types.has_id IS 'Whether the type has an id attribute.';
COMMENT ON COLUMN provider_types.id_copies IS 'The argument that id repeated when the type was applied. Null if none was confirmed.';
COMMENT ON COLUMN provider_types.identity IS 'The attributes that identify an instance, in import order where known. May be empty.';
COMMENT ON COLUMN provider_types.import_format IS 'The accepted import IDs for display, such as function_name,qualifier. Null if unknown.';
COMMENT ON COLUMN provider_types.imports_arn IS 'Whether an ARN is accepted as an import ID, whatever the other forms.';
COMMENT ON COLUMN provider_types.regional IS 'Whether an import ID may end in @region.';
COMMENT ON COLUMN provider_types.holds IS 'What replacing an instance loses: data, address (a fixed IP or DNS name), or null.';

CREATE TABLE provider_arguments (
    type VARCHAR NOT NULL,
    argument VARCHAR NOT NULL,
    on_change VARCHAR NOT NULL,
    required BOOLEAN NOT NULL,
    sensitive BOOLEAN NOT NULL,
    known_at_plan BOOLEAN,
    computed BOOLEAN NOT NULL,
    is_block BOOLEAN NOT NULL,
    kind VARCHAR NOT NULL
);

COMMENT ON TABLE provider_arguments IS 'One row per top-level argument or nested block of a resource type.';
COMMENT ON COLUMN provider_arguments.type IS 'The resource type.';
COMMENT ON COLUMN provider_arguments.argument IS 'The name of the argument or block.';
COMMENT ON COLUMN provider_arguments.on_change IS 'What editing it plans: replace, update, conditional (either, by the edit) or unknown.';
COMMENT ON COLUMN provider_arguments.required IS 'Whether the schema requires it.';
COMMENT ON COLUMN provider_arguments.sensitive IS 'Whether the provider marks it sensitive.';
COMMENT ON COLUMN provider_arguments.known_at_plan IS 'Whether a create plan knows its whole value when it is left out. Null if not probed.';
COMMENT ON COLUMN provider_arguments.computed IS 'Whether the provider may choose its value when it is left out.';
COMMENT ON COLUMN provider_arguments.is_block IS 'Whether it is written as a nested block.';
COMMENT ON COLUMN provider_arguments.kind IS 'Its type: string, number, bool, list, set, map, object or any.';

CREATE TABLE provider_import_formats (
    type VARCHAR NOT NULL,
    separator VARCHAR,
    parts VARCHAR[] NOT NULL,
    may_be_empty INTEGER[] NOT NULL,
    open_ended BOOLEAN NOT NULL
);

COMMENT ON TABLE provider_import_formats IS 'One row per accepted form of a type''s import ID. A type whose forms are unknown has none.';
COMMENT ON COLUMN provider_import_formats.type IS 'The resource type.';
COMMENT ON COLUMN provider_import_formats.separator IS 'The text between parts. Null for a single opaque part, which may contain anything.';
COMMENT ON COLUMN provider_import_formats.parts IS 'The name of each part: the attribute it fills, or partN where that is not known.';
COMMENT ON COLUMN provider_import_formats.may_be_empty IS 'The positions, from zero, of the parts that may be empty.';
COMMENT ON COLUMN provider_import_formats.open_ended IS 'Whether more parts are accepted, as when the last contains the separator.';

CREATE TABLE provider_import_patterns (
    type VARCHAR NOT NULL,
    pattern VARCHAR NOT NULL,
    format VARCHAR NOT NULL
);
