-- One row per dependence of a repetition and origin of the collection that it depends on.
-- A variable or an empty default stands for "whatever callers pass". Where real callers pass only
-- the instances of a block, or plain numbers, it is superseded by them.
WITH origins AS (
    SELECT
        *,
        origin_path IN (SELECT example_paths.path FROM example_paths) AS in_example
    FROM origin_facts
),

generated AS (
    SELECT
        repetition_id,
        source_number,
        flatten(list(string_split(via, ' < '))) AS passed_through
    FROM origins
    WHERE kind IN ('block', 'range') AND NOT in_example
    GROUP BY repetition_id, source_number
)

SELECT
    dependences.*,
    coalesce(origins.kind, 'outside') AS kind,
    origins.* EXCLUDE (repo, repetition_id, source_number, kind),
    coalesce(
        (origins.elements = 0 AND generated.repetition_id IS NOT NULL)
        OR (
            origins.kind = 'input'
            AND list_contains(generated.passed_through, regexp_extract(origins.name, '^var\.[\w-]+'))
        ),
        FALSE
    ) AS superseded
FROM dependence_facts AS dependences
LEFT JOIN origins
    ON dependences.repetition_id = origins.repetition_id
        AND dependences.source_number = origins.source_number
LEFT JOIN generated
    ON dependences.repetition_id = generated.repetition_id
        AND dependences.source_number = generated.source_number
