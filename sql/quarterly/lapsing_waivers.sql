-- One row per finding waived at the end whose waiver runs out before the next quarter is over.
SELECT * FROM decision_findings
WHERE kind = 'lapsing waivers'
ORDER BY waiver_expires, rank
