-- One row per finding, open or waived, that the last run of the quarter held, with the rank that
-- the table findings gave it then. History does not store ranks: each run would change them all.
SELECT
    versions.* REPLACE (
        coalesce(repos.repo, versions.repo) AS repo,
        if(seen.stale, NULL, versions.fix_status) AS fix_status
    ),
    seen.waived,
    seen.stale,
    row_number() OVER (
        ORDER BY
            seen.waived ASC, versions.score DESC,
            list_position(['critical', 'high', 'medium', 'low', 'info'], versions.severity) ASC,
            versions.repo ASC, versions.path ASC, versions.line ASC, versions.rule ASC, versions.fingerprint ASC
    ) AS rank
FROM reported_run
INNER JOIN run_finding_versions AS seen ON reported_run.run_id = seen.run_id
INNER JOIN finding_versions AS versions ON seen.version_id = versions.version_id
LEFT JOIN reported_repos AS repos ON versions.repo_key = repos.repo_key
WHERE NOT versions.excluded
