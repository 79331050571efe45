-- The twenty highest findings that are not waived.
SELECT
    rank,
    severity,
    rule,
    repo,
    path || ':' || line AS place,
    address,
    owner
FROM findings
WHERE status <> 'waived' AND severity <> 'info'
ORDER BY rank
LIMIT 20
