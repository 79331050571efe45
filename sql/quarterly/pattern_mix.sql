-- One row per pattern: how often each construct had it at the end, and all of them at the start.
WITH counts AS (
    SELECT
        run_patterns.*,
        run_patterns.run_id = periods.closing_run_id AS is_closing,
        periods.opening_run_id IS NOT NULL AS has_start
    FROM periods
    INNER JOIN run_patterns
        ON run_patterns.run_id IN (periods.opening_run_id, periods.closing_run_id)
    WHERE periods.quarters_ago = 0
)

SELECT
    pattern,
    coalesce(sum(repetitions) FILTER (WHERE is_closing AND construct = 'count'), 0) AS with_count,
    coalesce(sum(repetitions) FILTER (WHERE is_closing AND construct = 'for_each'), 0) AS with_for_each,
    coalesce(sum(repetitions) FILTER (WHERE is_closing AND construct = 'dynamic'), 0) AS with_dynamic,
    coalesce(sum(repetitions) FILTER (WHERE is_closing), 0) AS at_end,
    if(has_start, coalesce(sum(repetitions) FILTER (WHERE NOT is_closing), 0), NULL) AS at_start
FROM counts
GROUP BY pattern, has_start
ORDER BY list_position(['positional', 'keyed', 'toggle', 'pool', 'collection'], pattern), pattern
