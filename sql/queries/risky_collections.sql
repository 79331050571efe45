-- The lists that are dangerous to edit, and the blocks that each would disturb.
SELECT
    collection,
    collection_repo AS repo,
    collection_path || ':' || collection_line AS place,
    count(*) AS open_findings,
    round(sum(score), 1) AS risk_score,
    string_agg(address, ', ' ORDER BY rank) AS blocks
FROM findings
WHERE collection IS NOT NULL AND status <> 'waived' AND severity <> 'info'
GROUP BY collection, collection_repo, collection_path, collection_line
ORDER BY risk_score DESC, collection_repo ASC, place ASC, collection ASC
