-- Who calls which remote module at which version.
SELECT
    package,
    ref,
    resolved_version,
    repo,
    count(*) AS calls,
    count(DISTINCT module_dir) AS folders,
    min(path || ':' || line) AS example
FROM module_calls
WHERE package IS NOT NULL
GROUP BY package, ref, resolved_version, repo
ORDER BY package ASC, calls DESC, ref ASC, resolved_version ASC, repo ASC
