-- One row per incident and the quarter whose runs first saw it. One that is found after its own
-- quarter has closed is reported late, as earlier, and does not rewrite the closed quarter.
SELECT
    periods.quarter,
    periods.quarters_ago,
    incident.* EXCLUDE (run_id, committed_at),
    incident.committed_at::DATE AS day,
    coalesce(day < periods.first_day, FALSE) AS is_earlier
FROM incident_history AS incident
INNER JOIN runs ON incident.run_id = runs.run_id
INNER JOIN periods ON runs.quarter = periods.quarter
