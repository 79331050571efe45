-- One row per impact. Preference 1 is the one that the finding describes. Real roots come before
-- examples; then harm, what is not known and no harm; then production before other environments.
-- An idle wrapper's harm comes only before no harm.
WITH examples AS (
    SELECT DISTINCT
        impacts.root,
        impacts.environment
    FROM impact_facts AS impacts
    INNER JOIN config_low_priority_paths AS low
        ON fits_glob(impacts.root || '/', low.path) OR fits_glob(impacts.environment || '/', low.path)
),

idle_wrappers AS (
    -- Libraries that nothing calls. They stand in for callers only where no applied root has the block,
    -- and callers out of sight are likely.
    SELECT
        facts.repetition_id,
        roots.repo,
        roots.root
    FROM impact_facts AS impacts
    INNER JOIN library_root_facts AS roots ON impacts.repo = roots.repo AND impacts.root = roots.root
    INNER JOIN repetition_facts AS facts ON impacts.repetition_id = facts.repetition_id
    LEFT JOIN library_facts AS libraries ON facts.repo = libraries.repo AND facts.module_dir = libraries.module_dir
    LEFT JOIN uncalled_modules AS uncalled ON roots.repo = uncalled.repo AND roots.root = uncalled.root
    WHERE libraries.repo IS NULL OR uncalled.repo IS NOT NULL
    GROUP BY ALL
),

judged AS (
    SELECT
        impacts.*,
        idle_wrappers.root IS NOT NULL AS is_idle,
        -- One that does not evaluate, such as a generator's template, makes nothing.
        is_idle AND contains(impacts.unknown_reason, 'does not evaluate') IS TRUE AS is_void,
        impacts.unknown_reason IS NULL AS is_known,
        greatest(impacts.replaced - impacts.keyed_replaced, 0) AS needless_replaced,
        greatest(impacts.updated - impacts.keyed_updated, 0) AS needless_updated,
        coalesce(needless_replaced + needless_updated + impacts.undetermined > 0, FALSE) AS does_harm,
        examples.root IS NOT NULL OR module_tests.repo IS NOT NULL
        OR coalesce(impacts.collection_path IN (SELECT example_paths.path FROM example_paths), FALSE)
            AS is_example,
        is_production(impacts.root, environment := impacts.environment) AS is_named_production,
        coalesce(listed.is_closed, FALSE) AS is_closed,
        listed.preference AS collection_preference,
        (impacts.repo = likeliest.repo AND impacts.root = parse_dirpath(likeliest.path)) IS TRUE AS has_likeliest_list
    FROM impact_facts AS impacts
    LEFT JOIN examples ON impacts.root = examples.root AND impacts.environment = examples.environment
    LEFT JOIN idle_wrappers
        ON impacts.repetition_id = idle_wrappers.repetition_id AND impacts.repo = idle_wrappers.repo
            AND impacts.root = idle_wrappers.root
    LEFT JOIN module_tests ON impacts.repo = module_tests.repo AND impacts.root = module_tests.module_dir
    LEFT JOIN ranked_collections AS likeliest ON impacts.repetition_id = likeliest.repetition_id AND likeliest.preference = 1
    LEFT JOIN ranked_collections AS listed
        ON impacts.repetition_id = listed.repetition_id
            AND impacts.collection = listed.name
            AND impacts.collection_repo = listed.repo
            AND impacts.collection_path = listed.path
            AND impacts.collection_line = listed.line
            AND listed.kind IN ('literal', 'file')
)

SELECT
    * EXCLUDE (is_example, is_named_production, is_void, has_likeliest_list, unknown_reason),
    if(is_void, 'the block has no instances in any known environment', unknown_reason) AS unknown_reason,
    is_named_production AND NOT (is_example OR is_idle) AS in_production,
    is_example AS in_example,
    row_number() OVER (
        PARTITION BY repetition_id
        ORDER BY
            root IS NULL, is_example, is_void, does_harm AND NOT (is_closed OR is_idle) DESC, is_known OR is_idle,
            does_harm AND NOT is_closed DESC, is_known, does_harm DESC, is_idle,
            is_named_production DESC, needless_replaced DESC, needless_updated DESC, undetermined DESC,
            elements > 1 DESC, collection_preference, has_likeliest_list DESC, repo, root, environment, collection_path,
            collection_line, collection, judged.unknown_reason
    ) AS preference
FROM judged
