-- One row per explanation in drift_effects, with the blocks of its module that its advice has to heed.
WITH counted AS (
    SELECT
        repo,
        module_dir,
        list(address) FILTER (WHERE remedy <> 'rekey' AND address NOT LIKE 'data.%') AS kept_blocks,
        list(address) FILTER (WHERE remedy = 'rekey') AS rekeyed_blocks
    FROM drift_remedies
    GROUP BY repo, module_dir
),

given AS (
    -- The variables from which a local value makes its list.
    SELECT
        repetition_id,
        list(DISTINCT input ORDER BY input) AS source_variables
    FROM (
        SELECT
            repetition_id,
            regexp_extract(concat(via, ' < ', name), '^(local\.[^<]+< )+(var\.[\w-]+)', 2) AS input
        FROM positional_sources
    ) AS routes
    WHERE input <> ''
    GROUP BY repetition_id
)

SELECT
    effects.repetition_id,
    coalesce(counted.kept_blocks, []) AS kept_blocks,
    coalesce(counted.rekeyed_blocks, []) AS rekeyed_blocks,
    given.source_variables
FROM drift_effects AS effects
LEFT JOIN counted ON effects.repo = counted.repo AND effects.module_dir = counted.module_dir
LEFT JOIN given ON effects.repetition_id = given.repetition_id
