-- For each repository, the share of blocks built from a collection that have stable keys.
SELECT
    repo,
    count(*) FILTER (WHERE pattern = 'keyed') AS keyed,
    count(*) FILTER (WHERE pattern = 'positional') AS positional,
    round(100 * count(*) FILTER (WHERE pattern = 'keyed') / count(*), 1) AS percent_keyed
FROM repetitions
WHERE pattern IN ('keyed', 'positional') AND construct <> 'dynamic'
GROUP BY repo
ORDER BY percent_keyed ASC, repo ASC
