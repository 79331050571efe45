-- One row per repetition with a known impact, for the edit that does most needless damage.
-- Real roots come before examples, and production before other environments.
WITH needless AS (
    SELECT
        impacts.*,
        greatest(impacts.replaced - impacts.keyed_replaced, 0) AS needless_replaced,
        greatest(impacts.updated - impacts.keyed_updated, 0) AS needless_updated,
        is_production(impacts.root, environment := impacts.environment) AS in_production,
        impacts.root || '/' IN (SELECT example_paths.path FROM example_paths) AS in_example
    FROM impacts
    WHERE impacts.status = 'known'
)

SELECT
    *,
    needless_replaced + needless_updated + coalesce(undetermined, 0) > 0 AS does_harm
FROM needless
QUALIFY row_number() OVER (
    PARTITION BY repetition_id
    ORDER BY
        in_example, does_harm DESC, in_production DESC, needless_replaced DESC, needless_updated DESC,
        root_repo, root, environment, collection_path, collection_line, collection
) = 1
