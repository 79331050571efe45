-- One row per quarter of the trend, oldest first, with its headline figures as its own report
-- gives them. They are null for a quarter without runs.
WITH scope AS (
    SELECT
        run_id,
        count(*) AS repos,
        count(*) FILTER (WHERE status = 'failed') AS repos_failed,
        sum(files) AS files,
        sum(files_failed) AS files_failed,
        sum(resources) AS resources,
        sum(repetitions) AS repetitions,
        sum(unresolved) AS unresolved
    FROM run_repos
    GROUP BY run_id
),

-- Switches, pools and dynamic blocks have no names to be tracked by, so they count on neither side.
adoption AS (
    SELECT
        run_id,
        coalesce(sum(repetitions) FILTER (WHERE pattern = 'keyed'), 0) AS keyed,
        sum(repetitions) AS keyable
    FROM run_patterns
    WHERE pattern IN ('keyed', 'positional') AND construct <> 'dynamic'
    GROUP BY run_id
),

held AS (
    SELECT
        periods.quarter,
        count(*) FILTER (WHERE found.severity = 'info' AND found.status = 'open') AS notes,
        count(*) FILTER (WHERE found.severity <> 'info' AND found.stale) AS stale,
        count(*) FILTER (WHERE found.severity <> 'info' AND found.status = 'waived') AS under_waiver,
        count(*) FILTER (
            WHERE found.severity <> 'info' AND found.status = 'waived' AND found.waiver_expires IS NULL
        ) AS waived_for_ever
    FROM periods
    LEFT JOIN run_findings AS found ON periods.closing_run_id = found.run_id
    WHERE periods.runs > 0
    GROUP BY periods.quarter
),

harm AS (
    SELECT
        periods.quarter,
        count(*) FILTER (WHERE NOT seen.is_earlier) AS incidents,
        count(DISTINCT [seen.repo_key, seen.commit_sha]) FILTER (WHERE NOT seen.is_earlier) AS incident_commits,
        count(*) FILTER (WHERE seen.is_earlier) AS earlier_incidents
    FROM periods
    LEFT JOIN incidents_found AS seen ON periods.quarter = seen.quarter
    WHERE periods.runs > 0
    GROUP BY periods.quarter
)

SELECT
    periods.*,
    accounts.* EXCLUDE (quarter, cut, name),
    scope.* EXCLUDE (run_id),
    held.* EXCLUDE (quarter),
    harm.* EXCLUDE (quarter),
    adoption.keyed,
    adoption.keyable,
    adoption.keyed / adoption.keyable AS adoption
FROM periods
LEFT JOIN accounts ON periods.quarter = accounts.quarter AND accounts.cut = 'all'
LEFT JOIN scope ON periods.closing_run_id = scope.run_id
LEFT JOIN adoption ON periods.closing_run_id = adoption.run_id
LEFT JOIN held ON periods.quarter = held.quarter
LEFT JOIN harm ON periods.quarter = harm.quarter
ORDER BY periods.first_day
