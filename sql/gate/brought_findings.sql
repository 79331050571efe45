-- The unwaived findings that an edit brings or worsens, given `findings_before` and `findings_after`.
-- A block that is only renamed or moved has a new fingerprint, but brings nothing: it is paired
-- with a finding that left, of the same rule, kind of block and expression.
WITH sides AS (
    SELECT *, 'before' AS side FROM findings_before
    UNION ALL BY NAME
    SELECT *, 'after' AS side FROM findings_after
),

open_findings AS (
    SELECT
        *,
        count(*) OVER (PARTITION BY fingerprint) = 2 AS on_both_sides,
        regexp_replace(address, '\.[^.]*$', '') AS kind
    FROM sides
    WHERE status <> 'waived'
),

identified AS (
    SELECT
        *,
        if(on_both_sides, [fingerprint], [
            rule, kind, coalesce(expression, ''),
            row_number() OVER (
                PARTITION BY side, on_both_sides, rule, kind, expression
                ORDER BY list_position($severities, severity), fingerprint
            )::VARCHAR
        ]) AS identity
    FROM open_findings
)

SELECT
    found.rule,
    found.severity,
    prior.severity AS raised_from,
    found.path,
    found.line,
    found.address,
    found.message,
    found.advice,
    found.fingerprint
FROM identified AS found
LEFT JOIN identified AS prior ON found.identity = prior.identity AND prior.side = 'before'
WHERE found.side = 'after'
    AND list_contains($severities, found.severity)
    AND NOT coalesce(list_contains($severities, prior.severity), FALSE)
ORDER BY found.rank
