-- Modules with open findings, by how many repositories and module blocks call them.
SELECT
    findings.repo,
    findings.module_dir,
    count(DISTINCT findings.fingerprint) AS open_findings,
    count(DISTINCT callers.repo) AS calling_repos,
    count(DISTINCT concat_ws(':', callers.repo, callers.path, callers.line)) AS calls
FROM findings
INNER JOIN finding_callers AS callers ON findings.fingerprint = callers.fingerprint
WHERE findings.status <> 'waived'
GROUP BY findings.repo, findings.module_dir
ORDER BY calling_repos DESC, calls DESC, findings.repo ASC, findings.module_dir ASC
