-- One row per repetition, with its facts and its pattern.
WITH key_positions AS (
    SELECT
        repetition_id,
        bool_or(how = 'index') AS is_certain,
        min(name) FILTER (WHERE how = 'maybe') AS doubtful_collection,
        bool_or(how = 'maybe') AS is_doubtful
    FROM repetition_sources
    WHERE role = 'key'
    GROUP BY repetition_id
),

classified AS (
    SELECT
        facts.*,
        CASE
            WHEN facts.repetition_id IN (SELECT sources.repetition_id FROM positional_sources AS sources)
                THEN 'positional'
            WHEN facts.max_instances <= 1 AND facts.construct <> 'for_each' THEN 'toggle'
            -- A map with one entry today is still a map of named things.
            WHEN facts.max_instances <= 1 AND facts.min_instances <= 0 AND NOT facts.growable
                THEN 'toggle'
            WHEN facts.gap IS NOT NULL OR key_positions.is_doubtful THEN 'unresolved'
            WHEN facts.construct = 'dynamic' THEN 'collection'
            WHEN facts.construct = 'count' THEN 'pool'
            WHEN (key_positions.is_certain OR facts.numbered_keys) AND NOT facts.named_keys THEN 'pool'
            ELSE 'keyed'
        END AS pattern,
        key_positions.doubtful_collection
    FROM repetition_facts AS facts
    LEFT JOIN key_positions ON facts.repetition_id = key_positions.repetition_id
)

SELECT
    * EXCLUDE (doubtful_collection),
    block_kind IN ('resource', 'module') AND construct <> 'dynamic' AND NOT EXISTS (
        SELECT 1 FROM block_facts AS calls
        WHERE calls.is_stateless AND calls.repo = classified.repo AND calls.module_dir = classified.module_dir
            AND calls.address = classified.address
    ) AS has_state,
    CASE WHEN pattern = 'unresolved' THEN coalesce(
        gap,
        'nothing says whether ' || coalesce(doubtful_collection, 'the collection')
        || ' is a list, whose keys are positions, or a map'
    ) END AS unresolved_reason
FROM classified
