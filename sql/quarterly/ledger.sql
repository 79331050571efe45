-- One row per quarter and entry in its account of open findings: each finding open at the start,
-- each change, and each finding open at the end. Findings of severity info stay out.
WITH balances AS (
    SELECT
        quarter,
        unnest(['open_at_start', 'open_at_end']) AS entry,
        unnest([opening_run_id, closing_run_id]) AS run_id
    FROM periods
),

entries AS (
    SELECT
        balances.quarter,
        balances.entry,
        1 AS change,
        held.severity,
        held.rule,
        held.repo_key,
        held.owner,
        held.score
    FROM balances
    INNER JOIN run_findings AS held ON balances.run_id = held.run_id
    WHERE held.status = 'open'
    UNION ALL BY NAME
    SELECT
        periods.quarter,
        CASE
            WHEN events.event = 'fixed' AND events.open_change = 0 THEN 'fixed_while_waived'
            WHEN events.event = 'repo_added' AND runs.previous_run_id IS NULL THEN 'first_run'
            ELSE events.event
        END AS entry,
        events.open_change AS change,
        events.severity,
        events.rule,
        events.repo_key,
        events.owner,
        runs.as_of - events.open_since AS days_open,
        bool_or(events.event IN ('repo_added', 'rules_added'))
            OVER (PARTITION BY events.run_id, events.fingerprint) AS came_with_scope
    FROM periods
    INNER JOIN runs ON periods.quarter = runs.quarter
    INNER JOIN finding_events AS events ON runs.run_id = events.run_id
)

SELECT * FROM entries
WHERE severity <> 'info'
