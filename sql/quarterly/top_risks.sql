-- The ten highest risks open at the end. Findings that one list sets off are one risk, which the
-- highest of them stands for.
WITH risks AS (
    SELECT
        *,
        count(*) OVER same_cause AS findings,
        max(coalesce(score_data, 0)) OVER same_cause > 0 AS holds_data,
        max(coalesce(score_production, 0)) OVER same_cause > 0 AS in_production
    FROM closing_findings
    WHERE NOT waived AND severity <> 'info'
    WINDOW same_cause AS (
        PARTITION BY collection_repo, collection_path, collection_line, coalesce(collection, fingerprint)
    )
    QUALIFY row_number() OVER (same_cause ORDER BY score DESC, repo, path, line, fingerprint) = 1
),

ranked AS (
    SELECT
        *,
        row_number() OVER (ORDER BY score DESC, findings DESC, repo, path, line, fingerprint) AS rank
    FROM risks
    QUALIFY rank <= 10
),

arrivals AS (
    SELECT
        events.fingerprint,
        max(runs.as_of) AS known_since
    FROM finding_events AS events
    INNER JOIN runs ON events.run_id = runs.run_id
    INNER JOIN ranked ON events.fingerprint = ranked.fingerprint AND runs.as_of <= ranked.last_day
    WHERE events.event IN ('opened', 'reopened', 'rules_added', 'repo_added')
    GROUP BY events.fingerprint
)

SELECT
    ranked.*,
    arrivals.known_since
FROM ranked
LEFT JOIN arrivals ON ranked.fingerprint = arrivals.fingerprint
ORDER BY ranked.rank
