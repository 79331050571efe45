-- Whatever could not be read or classified says why.
SELECT repo, NULL AS path FROM repos
WHERE status = 'failed' AND error IS NULL
UNION ALL
SELECT repo, path FROM files
WHERE status = 'failed' AND error IS NULL
UNION ALL
SELECT repo, path FROM repetitions
WHERE pattern = 'unresolved' AND unresolved_reason IS NULL
