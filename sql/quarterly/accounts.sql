-- One row per quarter and way of cutting its ledger: all of it, or one severity, rule, repository
-- or owner. Every line is counted from its own entries, so the lines add up only if history does.
WITH cuts AS (
    SELECT
        *,
        unnest(['all', 'severity', 'rule', 'repo', 'owner']) AS cut,
        unnest([NULL, severity, rule, repo_key, owner]) AS name
    FROM ledger
    UNION ALL BY NAME
    -- A quarter with runs and no findings still has an account, of zeros.
    SELECT
        quarter,
        unnest(['all', 'severity', 'severity', 'severity', 'severity']) AS cut,
        unnest([NULL, 'critical', 'high', 'medium', 'low']) AS name
    FROM periods
    WHERE runs > 0
    UNION ALL BY NAME
    SELECT
        periods.quarter,
        'repo' AS cut,
        run_repos.repo_key AS name
    FROM periods
    INNER JOIN run_repos ON periods.closing_run_id = run_repos.run_id
),

lines AS (
    SELECT
        quarter,
        cut,
        name,
        count(*) FILTER (WHERE entry = 'open_at_start') AS open_at_start,
        count(*) FILTER (WHERE entry = 'opened') AS opened,
        count(*) FILTER (WHERE entry = 'reopened') AS reopened,
        count(*) FILTER (WHERE entry = 'waiver_lapsed') AS waivers_lapsed,
        count(*) FILTER (WHERE entry = 'fixed') AS fixed,
        count(*) FILTER (WHERE entry = 'waived') AS waived,
        count(*) FILTER (WHERE entry = 'waived' AND came_with_scope) AS arrived_waived,
        count(*) FILTER (WHERE entry = 'first_run') AS first_run,
        count(*) FILTER (WHERE entry = 'repo_added') AS repos_added,
        count(*) FILTER (WHERE entry = 'repo_dropped' AND change <> 0) AS repos_dropped,
        count(*) FILTER (WHERE entry = 'rules_added') AS rules_added,
        count(*) FILTER (WHERE entry = 'rules_removed' AND change <> 0) AS rules_removed,
        coalesce(sum(change) FILTER (WHERE entry = 'regraded'), 0) AS regraded,
        count(*) FILTER (WHERE entry = 'open_at_end') AS open_at_end,
        count(*) FILTER (WHERE entry = 'open_at_end' AND severity = 'critical') AS critical,
        count(*) FILTER (WHERE entry = 'open_at_end' AND severity = 'high') AS high,
        count(*) FILTER (WHERE entry = 'open_at_end' AND severity = 'medium') AS medium,
        count(*) FILTER (WHERE entry = 'open_at_end' AND severity = 'low') AS low,
        count(*) FILTER (WHERE entry = 'open_at_start' AND severity IN ('critical', 'high')) AS serious_at_start,
        count(*) FILTER (WHERE entry = 'fixed_while_waived') AS fixed_while_waived,
        -- A sum of decimals does not depend on the order of the rows; one of doubles does.
        coalesce(sum(score::DECIMAL(18, 2)) FILTER (WHERE entry = 'open_at_end'), 0) AS exact_score,
        round(median(days_open) FILTER (WHERE entry = 'fixed'))::INTEGER AS median_days_to_fix,
        max(days_open) FILTER (WHERE entry = 'fixed') AS longest_days_to_fix
    FROM cuts
    GROUP BY quarter, cut, name
)

SELECT
    *,
    round(exact_score)::BIGINT AS risk_score,
    critical + high AS serious,
    opened + reopened + waivers_lapsed AS came,
    came - fixed - waived AS own_change,
    first_run + repos_added - repos_dropped + rules_added - rules_removed + regraded AS scope_change,
    -- The waivers that a new repository brings with it are no progress in the others.
    own_change + arrived_waived AS like_for_like,
    -- No event records that a finding passed to another owner.
    if(cut = 'owner', open_at_end - open_at_start - own_change, scope_change) AS other_change
FROM lines
