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

lists AS (
    SELECT DISTINCT
        sources.repetition_id,
        facts.repo,
        facts.module_dir,
        facts.address,
        regexp_extract(coalesce(nullif(split_part(sources.via, ' < ', 1), ''), sources.name), '^(var|local)\.[\w-]+') AS name
    FROM positional_sources AS sources
    INNER JOIN repetition_facts AS facts ON sources.repetition_id = facts.repetition_id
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
),

ordered AS (
    -- The other readers of its list, but for those that a position ties to it: they get keys too.
    SELECT
        lists.repetition_id,
        list(DISTINCT readers.address ORDER BY readers.address) AS readers
    FROM lists
    INNER JOIN block_references AS readers
        ON lists.repo = readers.repo AND lists.module_dir = readers.module_dir AND lists.name = readers.target
    LEFT JOIN lists AS tied
        ON readers.repo = tied.repo AND readers.module_dir = tied.module_dir AND readers.address = tied.address AND lists.name = tied.name
    WHERE readers.address NOT LIKE 'var.%' AND readers.argument <> 'count'
        AND (tied.address IS NULL OR ends_with(readers.argument, '.for_each'))
    GROUP BY lists.repetition_id
)

SELECT
    effects.repetition_id,
    coalesce(counted.kept_blocks, []) AS kept_blocks,
    coalesce(counted.rekeyed_blocks, []) AS rekeyed_blocks,
    given.source_variables,
    ordered.readers AS ordered_readers
FROM drift_effects AS effects
LEFT JOIN counted ON effects.repo = counted.repo AND effects.module_dir = counted.module_dir
LEFT JOIN given ON effects.repetition_id = given.repetition_id
LEFT JOIN ordered ON effects.repetition_id = ordered.repetition_id
