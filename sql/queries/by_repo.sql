-- Open findings in each repository, in all and per hundred resources.
SELECT
    coverage.repo,
    coverage.status,
    coverage.resources,
    count(findings.fingerprint) AS open_findings,
    count(*) FILTER (WHERE findings.severity IN ('critical', 'high')) AS critical_or_high,
    round(100 * count(findings.fingerprint) / nullif(coverage.resources, 0), 1) AS per_100_resources,
    round(coalesce(sum(findings.score), 0), 1) AS risk_score
FROM coverage
LEFT JOIN findings
    ON coverage.repo = findings.repo AND findings.status <> 'waived' AND findings.severity <> 'info'
GROUP BY coverage.repo, coverage.status, coverage.resources
ORDER BY risk_score DESC, coverage.repo ASC
