-- One row per finding waived at the end whose waiver runs out before the next quarter is over.
SELECT * FROM closing_findings
WHERE waived AND severity <> 'info' AND waiver_expires < last_day + 1 + INTERVAL 3 MONTH
ORDER BY waiver_expires ASC, score DESC, repo, path, line, fingerprint
