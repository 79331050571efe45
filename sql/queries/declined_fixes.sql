-- Why `tfaudit fix` declines open findings, by reason.
SELECT
    fix_reason,
    count(*) AS open_findings,
    count(DISTINCT repo) AS repos,
    round(sum(score), 1) AS risk_score,
    arg_min(fix_note, rank) AS example
FROM findings
WHERE fix_status = 'declined' AND status <> 'waived' AND severity <> 'info'
GROUP BY fix_reason
ORDER BY risk_score DESC, fix_reason ASC
