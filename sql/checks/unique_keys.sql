-- Each table has one row for each of the things it lists.
WITH all_keys AS (
    SELECT 'repos' AS table_name, repo AS row_key FROM repos
    UNION ALL
    SELECT 'repo_keys', repo_key FROM repo_keys
    UNION ALL
    SELECT 'files', repo || ':' || path FROM files
    UNION ALL
    SELECT 'repetitions', repetition_id::VARCHAR FROM repetitions
    UNION ALL
    SELECT 'tracked_findings', fingerprint FROM tracked_findings
    UNION ALL
    SELECT 'provider_types', type FROM provider_types
    UNION ALL
    SELECT 'runs', run_id::VARCHAR FROM runs
)

SELECT
    table_name,
    row_key
FROM all_keys
GROUP BY table_name, row_key
HAVING count(*) > 1 OR row_key IS NULL
