-- One row per quarter of the trend, oldest first, with its headline figures as its own report
-- gives them. They are null for a quarter without runs.
WITH scope AS (
    SELECT
        runs.run_id,
        count(held.repo) AS repos,
        count(*) FILTER (WHERE held.status = 'failed') AS repos_failed,
        coalesce(sum(held.files), 0) AS files,
        coalesce(sum(held.files_failed), 0) AS files_failed,
        coalesce(sum(held.resources), 0) AS resources,
        coalesce(sum(held.repetitions), 0) AS repetitions,
        coalesce(sum(held.unresolved), 0) AS unresolved,
        -- Null where an earlier release did not count them.
        sum(held.calls) AS calls,
        sum(held.calls_unfollowed) AS calls_unfollowed,
        sum(held.calls_partly_followed) AS calls_partly_followed
    FROM runs
    -- A run backdated to before any repository existed has none.
    LEFT JOIN run_repos AS held ON runs.run_id = held.run_id
    GROUP BY runs.run_id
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

searches AS (
    SELECT
        quarter,
        min(history_since) AS searched_from,
        max(as_of) AS searched_to
    FROM runs
    WHERE history_since <= as_of
    GROUP BY quarter
),

-- A later run sees the commits that an earlier one did, unless its repository has left or failed.
examined AS (
    SELECT
        quarter,
        sum(commits) AS commits
    FROM (
        SELECT
            runs.quarter,
            max(held.quarter_commits) AS commits
        FROM runs
        INNER JOIN run_repos AS held ON runs.run_id = held.run_id
        GROUP BY runs.quarter, held.repo_key
    ) AS by_repo
    GROUP BY quarter
),

-- Null, not zero, for a quarter in which no run looked.
harm AS (
    SELECT
        searches.*,
        count(*) FILTER (WHERE NOT seen.is_earlier) AS incidents,
        count(DISTINCT [seen.repo_key, seen.commit_sha]) FILTER (WHERE NOT seen.is_earlier) AS incident_commits,
        count(*) FILTER (WHERE seen.is_earlier) AS earlier_incidents
    FROM searches
    LEFT JOIN incidents_found AS seen ON searches.quarter = seen.quarter
    GROUP BY searches.quarter, searches.searched_from, searches.searched_to
)

SELECT
    periods.*,
    accounts.* EXCLUDE (quarter, cut, name),
    scope.* EXCLUDE (run_id),
    held.* EXCLUDE (quarter),
    harm.* EXCLUDE (quarter),
    examined.commits,
    adoption.keyed,
    adoption.keyable,
    adoption.keyed / adoption.keyable AS adoption
FROM periods
LEFT JOIN accounts ON periods.quarter = accounts.quarter AND accounts.cut = 'all'
LEFT JOIN scope ON periods.closing_run_id = scope.run_id
LEFT JOIN adoption ON periods.closing_run_id = adoption.run_id
LEFT JOIN held ON periods.quarter = held.quarter
LEFT JOIN harm ON periods.quarter = harm.quarter
LEFT JOIN examined ON periods.quarter = examined.quarter
ORDER BY periods.first_day
