-- One row per finding of the latest live run.
SELECT
    *,
    status = 'waived' AS waived
FROM findings
