-- One row per impact. Preference 1 is the one that the finding describes. Real roots come before
-- examples; then harm, what is not known and no harm; then production before other environments.
WITH examples AS (
    SELECT DISTINCT
        impacts.root,
        impacts.environment
    FROM impact_facts AS impacts
    INNER JOIN config_low_priority_paths AS low
        ON fits_glob(impacts.root || '/', low.path) OR fits_glob(impacts.environment || '/', low.path)
),

judged AS (
    SELECT
        impacts.*,
        impacts.unknown_reason IS NULL AS is_known,
        greatest(impacts.replaced - impacts.keyed_replaced, 0) AS needless_replaced,
        greatest(impacts.updated - impacts.keyed_updated, 0) AS needless_updated,
        coalesce(needless_replaced + needless_updated + impacts.undetermined > 0, FALSE) AS does_harm,
        examples.root IS NOT NULL OR module_tests.repo IS NOT NULL
        OR coalesce(impacts.collection_path IN (SELECT example_paths.path FROM example_paths), FALSE)
            AS is_example,
        is_production(impacts.root, environment := impacts.environment) AS is_named_production,
        coalesce(listed.is_closed, FALSE) AS is_closed,
        listed.preference AS collection_preference
    FROM impact_facts AS impacts
    LEFT JOIN examples ON impacts.root = examples.root AND impacts.environment = examples.environment
    LEFT JOIN module_tests ON impacts.repo = module_tests.repo AND impacts.root = module_tests.module_dir
    LEFT JOIN ranked_collections AS listed
        ON impacts.repetition_id = listed.repetition_id
            AND impacts.collection = listed.name
            AND impacts.collection_repo = listed.repo
            AND impacts.collection_path = listed.path
            AND impacts.collection_line = listed.line
            AND listed.kind IN ('literal', 'file')
)

SELECT
    * EXCLUDE (is_example, is_named_production),
    is_named_production AND NOT is_example AS in_production,
    is_example AS in_example,
    row_number() OVER (
        PARTITION BY repetition_id
        ORDER BY
            root IS NULL, is_example, does_harm AND NOT is_closed DESC, is_known, does_harm DESC,
            is_named_production DESC, needless_replaced DESC, needless_updated DESC, undetermined DESC,
            elements > 1 DESC, collection_preference, repo, root, environment, collection_path,
            collection_line, collection, unknown_reason
    ) AS preference
FROM judged
