-- One row per repository that the last run could not wholly read or classify, or that another run
-- of the quarter could not read.
WITH carried AS (
    SELECT
        repo_key,
        count(*) AS stale
    FROM reported_findings
    WHERE stale AND severity <> 'info'
    GROUP BY repo_key
)

SELECT
    states.*,
    coalesce(carried.stale, 0) AS stale
FROM repo_states AS states
LEFT JOIN carried ON states.repo_key = carried.repo_key
WHERE states.runs_failed > 0 OR (NOT states.is_dropped AND states.files_failed + states.unresolved > 0)
ORDER BY states.status = 'failed' DESC, states.files_failed DESC, states.unresolved DESC, states.repo
