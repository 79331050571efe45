-- One row per run that the report rests on: the quarter's own, and the last one before them.
WITH used AS (
    SELECT
        runs.* EXCLUDE (ingest_id),
        runs.quarter <> periods.quarter AS is_opening
    FROM periods
    INNER JOIN runs ON periods.quarter = runs.quarter OR periods.opening_run_id = runs.run_id
    WHERE periods.quarters_ago = 0
),

scope AS (
    SELECT
        run_id,
        count(*) AS repos,
        count(*) FILTER (WHERE status = 'failed') AS repos_failed
    FROM run_repos
    GROUP BY run_id
),

held AS (
    SELECT
        run_id,
        count(*) AS open_findings
    FROM run_findings
    SEMI JOIN used USING (run_id)
    WHERE status = 'open' AND severity <> 'info'
    GROUP BY run_id
)

SELECT
    used.*,
    coalesce(scope.repos, 0) AS repos,
    coalesce(scope.repos_failed, 0) AS repos_failed,
    coalesce(held.open_findings, 0) AS open_findings
FROM used
LEFT JOIN scope ON used.run_id = scope.run_id
LEFT JOIN held ON used.run_id = held.run_id
ORDER BY used.sequence
