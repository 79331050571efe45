-- One row per repository in the report's runs, as the last of them that held it saw it.
SELECT
    run_repos.*,
    run_repos.run_id <> periods.closing_run_id AS is_dropped,
    count(*) FILTER (WHERE run_repos.status = 'failed' AND NOT quarter_runs.is_opening)
        OVER (PARTITION BY run_repos.repo_key) AS runs_failed
FROM run_repos
INNER JOIN quarter_runs ON run_repos.run_id = quarter_runs.run_id
INNER JOIN periods ON periods.quarters_ago = 0
QUALIFY row_number() OVER (PARTITION BY run_repos.repo_key ORDER BY quarter_runs.sequence DESC) = 1
