-- One row per dependence of a repetition and origin of the collection that it depends on.
-- A collection with no known origin counts as a list from outside.
SELECT
    dependences.*,
    coalesce(origins.kind, 'outside') AS kind,
    origins.* EXCLUDE (repo, repetition_id, source_number, kind, can_shift),
    coalesce(origins.can_shift, TRUE) AS can_shift,
    origins.origin_path IN (SELECT example_paths.path FROM example_paths) AS in_example
FROM dependence_facts AS dependences
LEFT JOIN origin_facts AS origins
    ON dependences.repetition_id = origins.repetition_id
        AND dependences.source_number = origins.source_number
