-- One row per quarter, from the one asked for (the variable first_day) back over two years, with
-- the runs that open and close it. Every other figure reaches history through these rows and reads
-- none of the current tables, so later runs cannot change a report.
WITH calendar AS (
    SELECT
        ago AS quarters_ago,
        (getvariable('first_day') - to_months(3 * ago::INTEGER))::DATE AS first_day,
        (first_day + INTERVAL 3 MONTH)::DATE - 1 AS last_day,
        year(first_day) || 'Q' || quarter(first_day) AS quarter
    FROM range(8) AS steps (ago)
),

bounds AS (
    SELECT
        quarter,
        count(*) AS runs,
        count(*) FILTER (WHERE backdated) AS backdated_runs,
        min(sequence) - 1 AS opening_sequence,
        max(sequence) AS closing_sequence
    FROM runs
    GROUP BY quarter
)

SELECT
    calendar.*,
    coalesce(bounds.runs, 0) AS runs,
    coalesce(bounds.backdated_runs, 0) AS backdated_runs,
    -- The first run of all, alone in its quarter, saw no change: its zeros measure nothing.
    coalesce(bounds.closing_sequence = 1, FALSE) AS is_baseline,
    opening.run_id AS opening_run_id,
    opening.as_of AS opening_day,
    opening.backdated AS opening_backdated,
    closing.run_id AS closing_run_id,
    closing.as_of AS closing_day,
    closing.backdated AS closing_backdated
FROM calendar
LEFT JOIN bounds ON calendar.quarter = bounds.quarter
LEFT JOIN runs AS opening ON bounds.opening_sequence = opening.sequence
LEFT JOIN runs AS closing ON bounds.closing_sequence = closing.sequence
WHERE calendar.quarters_ago = 0 OR calendar.last_day >= (SELECT min(runs.as_of) FROM runs)
