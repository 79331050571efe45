-- One row per for_each and list in which its keys hold a position, with when they do. Of several loops
-- over one list, it is the one whose position gets in most readily.
SELECT
    positions.* EXCLUDE (repo, fields),
    origins.name,
    origins.origin_path AS path,
    origins.origin_line AS line,
    words(positions.fields) AS fields
FROM key_position_facts AS positions
INNER JOIN origin_facts AS origins
    ON positions.repo = origins.repo AND positions.repetition_id = origins.repetition_id
        AND positions.source_number = origins.source_number
WHERE origins.can_shift
QUALIFY row_number() OVER (
    PARTITION BY positions.repetition_id, origins.name, origins.origin_path, origins.origin_line
    ORDER BY positions.is_outranked, positions.is_fallback, positions.needs_null, positions.is_nested, positions.fields,
        positions.sufficient, positions.source_number
) = 1
