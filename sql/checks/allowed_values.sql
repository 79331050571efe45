-- Columns with a documented set of values hold nothing else.
WITH used AS (
    SELECT DISTINCT 'repos.status' AS name, status AS used_value, ['ok', 'failed'] AS allowed
    FROM repos
    UNION ALL
    SELECT DISTINCT 'files.status', status, ['parsed', 'failed', 'skipped'] FROM files
    UNION ALL
    SELECT DISTINCT 'repetitions.construct', construct, ['count', 'for_each', 'dynamic']
    FROM repetitions
    UNION ALL
    SELECT DISTINCT
        'repetitions.pattern',
        pattern,
        ['toggle', 'pool', 'positional', 'keyed', 'collection', 'unresolved']
    FROM repetitions
    UNION ALL
    SELECT DISTINCT 'findings.severity', severity, ['critical', 'high', 'medium', 'low', 'info']
    FROM findings
    UNION ALL
    SELECT DISTINCT 'findings.confidence', confidence, ['high', 'medium', 'low'] FROM findings
    UNION ALL
    SELECT DISTINCT 'incident_history.kind', kind, ['index_shift', 'unmoved_migration']
    FROM incident_history
    UNION ALL
    SELECT DISTINCT
        'provider_arguments.on_change',
        on_change,
        ['replace', 'update', 'conditional', 'unknown']
    FROM provider_arguments
)

SELECT
    name,
    used_value
FROM used
WHERE used_value IS NULL OR NOT list_contains(allowed, used_value)
