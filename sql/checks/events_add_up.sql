-- In every run and severity, the open count is the last run's plus the events in between.
WITH open_counts AS (
    SELECT
        run_id,
        severity,
        count(*) AS amount
    FROM run_findings
    WHERE status = 'open'
    GROUP BY run_id, severity
),

terms AS (
    SELECT run_id, severity, -amount AS amount FROM open_counts
    UNION ALL
    SELECT runs.run_id, open_counts.severity, open_counts.amount FROM open_counts
    INNER JOIN runs ON open_counts.run_id = runs.previous_run_id
    UNION ALL
    SELECT run_id, severity, open_change FROM finding_events
)

SELECT
    run_id,
    severity,
    sum(amount) AS difference
FROM terms
GROUP BY run_id, severity
HAVING difference <> 0
