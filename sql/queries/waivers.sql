-- Findings with a waiver, soonest to lapse first. Negative days mean that it has lapsed.
SELECT
    waiver_expires,
    waiver_expires - (SELECT max(runs.as_of) FROM runs) AS days_left,
    severity,
    rule,
    repo,
    address,
    owner,
    waiver_reason
FROM findings
WHERE waiver_source IS NOT NULL
ORDER BY waiver_expires ASC NULLS LAST, rank ASC
