-- One row per thing that the reader is asked to decide, in the order of asking. `number` counts
-- findings or, for a blind spot, what was not read. Only the widest blind spot is asked about.
-- `repos` are those concerned, the most affected first.
WITH about_findings AS (
    SELECT
        kind,
        repo,
        count(*) AS number,
        count(*) FILTER (WHERE severity IN ('critical', 'high')) AS serious,
        sum(score::DECIMAL(18, 2)) AS score,
        min(waiver_expires) FILTER (WHERE waived) AS due
    FROM decision_findings
    GROUP BY kind, repo
),

gaps AS (
    SELECT
        repo,
        unnest([1, 2, 3]) AS breadth,
        unnest(['unread repositories', 'unfollowed calls', 'unread files']) AS kind,
        unnest([(status = 'failed')::INTEGER, calls_unfollowed + calls_partly_followed, files_failed]) AS number
    FROM reported_repos
),

widest AS (
    SELECT kind FROM gaps
    WHERE number > 0
    GROUP BY kind, breadth
    ORDER BY breadth = 1 DESC, sum(number) DESC, breadth ASC
    LIMIT 1
),

by_repo AS (
    SELECT * FROM about_findings
    UNION ALL BY NAME
    SELECT kind, repo, number FROM gaps
    SEMI JOIN widest USING (kind)
    WHERE number > 0
),

open_risk AS (
    SELECT sum(score::DECIMAL(18, 2)) AS total FROM grouped_findings
    WHERE counts
)

SELECT
    by_repo.kind,
    sum(by_repo.number) AS number,
    coalesce(sum(by_repo.serious), 0) AS serious,
    coalesce(sum(by_repo.score) / nullif(any_value(open_risk.total), 0), 0) AS risk_share,
    min(by_repo.due) AS due,
    list(by_repo.repo ORDER BY by_repo.score DESC, by_repo.number DESC, by_repo.repo ASC) AS repos
FROM by_repo
CROSS JOIN open_risk
GROUP BY by_repo.kind
ORDER BY list_position(['owners', 'merge', 'confirm', 'schedule', 'lapsing waivers', 'endless waivers'], by_repo.kind)
