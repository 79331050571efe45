-- One row per repository, worst first: by the sum of the scores of its open findings.
WITH sums AS (
    SELECT
        repos.repo,
        count(found.fingerprint) AS findings,
        count(*) FILTER (WHERE found.severity = 'critical') AS critical,
        count(*) FILTER (WHERE found.severity = 'high') AS high,
        count(*) FILTER (WHERE found.severity = 'medium') AS medium,
        count(*) FILTER (WHERE found.severity = 'low') AS low,
        count(*) FILTER (WHERE found.fix_status = 'available') AS ready,
        -- A sum of decimals does not depend on the order of the rows; one of doubles does.
        coalesce(sum(found.score::DECIMAL(18, 2)), 0) AS exact_score
    FROM reported_repos AS repos
    LEFT JOIN grouped_findings AS found ON repos.repo = found.repo AND found.counts
    GROUP BY repos.repo
)

SELECT
    * EXCLUDE (exact_score),
    round(exact_score)::BIGINT AS score,
    round(sum(exact_score) OVER ())::BIGINT AS total_score,
    coalesce(exact_score / nullif(sum(exact_score) OVER (), 0), 0) AS risk_share,
    row_number() OVER (ORDER BY exact_score DESC, findings DESC, repo ASC) AS rank
FROM sums
ORDER BY rank
