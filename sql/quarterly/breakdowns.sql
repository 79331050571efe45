-- The accounts of the quarter asked for, worst first, with each repository under its last name.
SELECT
    accounts.* REPLACE (coalesce(repo_states.repo, accounts.name) AS name),
    repo_states.commit_sha,
    coalesce(repo_states.is_dropped, FALSE) AS is_dropped,
    coalesce(repo_states.status = 'failed', FALSE) AS is_unread,
    accounts.exact_score / nullif(sum(accounts.exact_score) OVER (PARTITION BY accounts.cut), 0) AS risk_share
FROM accounts
INNER JOIN periods ON accounts.quarter = periods.quarter AND periods.quarters_ago = 0
LEFT JOIN repo_states ON accounts.cut = 'repo' AND accounts.name = repo_states.repo_key
LEFT JOIN repo_risks ON repo_states.repo = repo_risks.repo AND NOT repo_states.is_dropped
ORDER BY
    accounts.cut,
    if(accounts.cut = 'severity', list_position(['critical', 'high', 'medium', 'low'], accounts.name), 0),
    repo_risks.rank,
    accounts.risk_score DESC, accounts.open_at_end DESC, accounts.fixed DESC, accounts.name
