-- Drifting resources of types that hold data or serve a fixed address.
SELECT
    findings.rank,
    findings.severity,
    provider_types.holds,
    findings.repo,
    findings.path || ':' || findings.line AS place,
    findings.address,
    findings.status
FROM findings
INNER JOIN resources
    ON findings.repo = resources.repo
        AND findings.module_dir = resources.module_dir
        AND findings.address = resources.address
INNER JOIN provider_types ON resources.type = provider_types.type
WHERE
    findings.rule IN ('index-drift', 'positional-key', 'positional-value')
    AND provider_types.holds IS NOT NULL
ORDER BY findings.rank
