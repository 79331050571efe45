-- One row per finding that any run has held, with the day of the earliest.
SELECT
    events.fingerprint,
    min(runs.as_of) AS first_seen
FROM finding_events AS events
INNER JOIN runs ON events.run_id = runs.run_id
WHERE is_arrival(events.event)
GROUP BY events.fingerprint
