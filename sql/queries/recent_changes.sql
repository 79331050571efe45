-- What was opened, fixed or waived in the week up to the latest run.
SELECT
    runs.as_of,
    events.event,
    events.severity,
    events.rule,
    events.repo,
    events.address,
    events.owner
FROM finding_events AS events
INNER JOIN runs ON events.run_id = runs.run_id
WHERE
    runs.as_of > (SELECT max(latest.as_of) - 7 FROM runs AS latest)
    AND events.event IN ('opened', 'reopened', 'fixed', 'waived', 'waiver_lapsed')
    AND events.severity <> 'info'
ORDER BY runs.sequence DESC, events.event ASC, events.repo ASC, events.path ASC, events.line ASC
