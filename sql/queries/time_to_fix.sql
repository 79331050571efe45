-- Days from finding to fix, by quarter and severity.
SELECT
    runs.quarter,
    events.severity,
    count(*) AS fixed,
    median(runs.as_of - events.open_since) AS median_days,
    max(runs.as_of - events.open_since) AS longest_days
FROM finding_events AS events
INNER JOIN runs ON events.run_id = runs.run_id
WHERE events.event = 'fixed' AND events.open_change < 0 AND events.severity <> 'info'
GROUP BY runs.quarter, events.severity
ORDER BY runs.quarter, list_position(['critical', 'high', 'medium', 'low'], events.severity)
