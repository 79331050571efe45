-- What the audit could not read, follow or classify, and why.
WITH gaps AS (
    SELECT 'repository' AS what, repo, NULL AS place, error AS reason FROM repos
    WHERE status = 'failed'
    UNION ALL
    SELECT 'file', repo, path, error FROM files
    WHERE status = 'failed'
    UNION ALL
    SELECT 'repetition', repo, path, unresolved_reason FROM repetitions
    WHERE pattern = 'unresolved'
    UNION ALL
    SELECT 'module call', repo, path, reason FROM unfollowed_calls
    UNION ALL
    SELECT 'commit', repo, commit_sha, reason FROM history_gaps
)

SELECT
    what,
    repo,
    reason,
    count(*) AS occurrences,
    min(place) AS example
FROM gaps
GROUP BY what, repo, reason
ORDER BY
    list_position(['repository', 'file', 'repetition', 'module call', 'commit'], what) ASC,
    occurrences DESC, repo ASC, reason ASC
