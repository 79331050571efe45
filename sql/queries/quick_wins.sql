-- The module folders in which `tfaudit fix` would clear the most risk.
SELECT
    repo,
    module_dir,
    count(*) AS fixable_findings,
    count(*) FILTER (WHERE fix_status = 'needs flag') AS need_assume_defaults,
    round(sum(score), 1) AS risk_score
FROM findings
WHERE fix_status IN ('available', 'needs flag') AND status <> 'waived'
GROUP BY repo, module_dir
ORDER BY risk_score DESC, repo ASC, module_dir ASC
