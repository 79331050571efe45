-- Blocks that commits have disturbed, most often first, and whether each still has a finding.
WITH disturbed AS (
    SELECT
        repo_key,
        module_dir,
        address,
        arg_max(repo, run_id) AS repo,
        count(DISTINCT commit_sha) AS commits,
        sum(instances_affected)::BIGINT AS instances_affected,
        max(committed_at)::DATE AS latest
    FROM incident_history
    GROUP BY repo_key, module_dir, address
)

SELECT
    disturbed.repo,
    disturbed.module_dir,
    disturbed.address,
    disturbed.commits,
    disturbed.instances_affected,
    disturbed.latest,
    (
        SELECT count(*) > 0 FROM run_findings AS held
        WHERE
            held.run_id = (SELECT arg_max(runs.run_id, runs.sequence) FROM runs)
            AND held.repo_key = disturbed.repo_key
            AND held.module_dir = disturbed.module_dir
            AND held.address = disturbed.address
            AND held.severity <> 'info'
    ) AS still_has_finding
FROM disturbed
ORDER BY disturbed.commits DESC, disturbed.latest DESC, disturbed.repo ASC, disturbed.module_dir ASC, disturbed.address ASC
