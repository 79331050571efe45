-- Open findings at each run, and what moved them.
WITH changes AS (
    SELECT
        runs.sequence,
        runs.run_id,
        runs.as_of,
        runs.backdated,
        count(*) FILTER (WHERE events.event IN ('opened', 'reopened', 'waiver_lapsed')) AS new_or_back,
        count(*) FILTER (WHERE events.event = 'fixed' AND events.open_change < 0) AS fixed,
        count(*) FILTER (WHERE events.event = 'waived') AS waived,
        coalesce(sum(events.open_change), 0) AS net_change
    FROM runs
    LEFT JOIN finding_events AS events ON runs.run_id = events.run_id AND events.severity <> 'info'
    GROUP BY runs.sequence, runs.run_id, runs.as_of, runs.backdated
)

SELECT
    run_id,
    as_of,
    backdated,
    new_or_back,
    fixed,
    waived,
    (net_change - new_or_back + fixed + waived)::BIGINT AS audit_changes,
    (sum(net_change) OVER (ORDER BY sequence))::BIGINT AS open_findings
FROM changes
ORDER BY sequence
