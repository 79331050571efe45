-- Open findings and risk for each owner. A finding with joint owners counts for each of them.
WITH owned AS (
    SELECT
        *,
        -- Only CODEOWNERS gives several, and each of those has an @.
        unnest(
            CASE WHEN regexp_full_match(owner, '(\S*@\S* ?)+') THEN string_split(owner, ' ') ELSE [owner] END
        ) AS one_owner
    FROM findings
    WHERE status <> 'waived' AND severity <> 'info'
)

SELECT
    one_owner AS owner,
    count(*) AS open_findings,
    count(*) FILTER (WHERE severity IN ('critical', 'high')) AS critical_or_high,
    round(sum(score), 1) AS risk_score,
    min(first_seen) AS oldest
FROM owned
GROUP BY one_owner
ORDER BY risk_score DESC, one_owner ASC
