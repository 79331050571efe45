-- Records what this run looked at, and with which rules.

INSERT INTO run_repos BY NAME
WITH examined AS (
    SELECT
        commits.repo,
        count(*) AS commits,
        count(*) FILTER (WHERE date_trunc('quarter', commits.committed_at) = date_trunc('quarter', this_run.as_of))
            AS quarter_commits
    FROM commit_facts AS commits
    ANTI JOIN history_gaps USING (repo, commit_sha)
    CROSS JOIN this_run
    GROUP BY commits.repo
)

SELECT
    coverage.*,
    coalesce(examined.commits, 0) AS commits,
    coalesce(examined.quarter_commits, 0) AS quarter_commits,
    repo_keys.repo_key,
    repos.commit_sha,
    getvariable('run') AS run_id
FROM coverage
INNER JOIN repo_keys ON coverage.repo = repo_keys.repo
INNER JOIN repos ON coverage.repo = repos.repo
LEFT JOIN examined ON coverage.repo = examined.repo
ORDER BY coverage.repo;

INSERT INTO run_patterns BY NAME
SELECT
    getvariable('run') AS run_id,
    repetitions.repo,
    repo_keys.repo_key,
    repetitions.construct,
    repetitions.pattern,
    count(*) AS repetitions
FROM repetitions
INNER JOIN repo_keys ON repetitions.repo = repo_keys.repo
GROUP BY ALL
ORDER BY ALL;

INSERT INTO run_rules BY NAME
SELECT
    rule_digests.*,
    getvariable('run') AS run_id,
    left(sha256(concat(
        overrides.severity,
        (SELECT list(names ORDER BY names) FROM config_production_patterns AS names)::VARCHAR, -- noqa: AL05
        (SELECT list(low.path ORDER BY low.path) FROM config_low_priority_paths AS low)::VARCHAR
    )), 16) AS grading_digest
FROM rule_digests
LEFT JOIN config_severities AS overrides ON rule_digests.rule = overrides.rule;

INSERT INTO module_versions BY NAME
SELECT
    states.*,
    (SELECT coalesce(max(known.version_id), 0) FROM module_versions AS known)
    + row_number() OVER (ORDER BY states.repo_key, states.module_dir) AS version_id
FROM module_states AS states
ANTI JOIN module_versions AS stored ON module_state(states) = module_state(stored); -- noqa: AL05

INSERT INTO run_module_versions BY NAME
SELECT
    getvariable('run') AS run_id,
    stored.version_id
FROM module_states AS states -- noqa: AL05
INNER JOIN module_versions AS stored ON module_state(states) = module_state(stored)
ORDER BY stored.version_id;
