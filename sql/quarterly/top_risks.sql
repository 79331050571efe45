-- The first ten groups of open findings, each as the finding that heads it.
WITH risks AS (
    SELECT
        *,
        count(*) OVER same_group AS findings,
        count(*) FILTER (WHERE fix_status = 'available') OVER same_group AS ready,
        max(coalesce(score_data, 0)) OVER same_group > 0 AS holds_data,
        max(coalesce(score_production, 0)) OVER same_group > 0 AS in_production
    FROM grouped_findings
    WHERE counts AND group_rank <= 10
    WINDOW same_group AS (PARTITION BY group_rank)
    QUALIFY position = min(position) OVER same_group
),

arrivals AS (
    SELECT
        events.fingerprint,
        max(runs.as_of) AS known_since
    FROM finding_events AS events
    INNER JOIN runs ON events.run_id = runs.run_id
    INNER JOIN reported_run ON runs.as_of <= reported_run.as_of
    WHERE events.event IN ('opened', 'reopened', 'rules_added', 'repo_added')
    GROUP BY events.fingerprint
)

SELECT
    risks.*,
    arrivals.known_since
FROM risks
LEFT JOIN arrivals ON risks.fingerprint = arrivals.fingerprint
ORDER BY risks.group_rank
