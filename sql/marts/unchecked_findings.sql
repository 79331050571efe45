-- One row per finding of the run before that this run was in no position to see, and carries over.
WITH trusted AS (
    SELECT fingerprint FROM fingerprinted_findings
    ANTI JOIN doubtful_findings USING (fingerprint)
)

SELECT unread.*
FROM unread_findings(getvariable('run')) AS unread
ANTI JOIN trusted USING (fingerprint)
CROSS JOIN this_run
WHERE
    NOT this_run.accepts_unread
    OR unread.repo_key IN (
        SELECT repos.repo_key FROM run_repos AS repos
        WHERE repos.run_id = this_run.run_id AND repos.status = 'failed'
    )
    OR (unread.repo_key, unread.module_dir) IN (
        SELECT states.repo_key, states.module_dir FROM module_states AS states WHERE states.stale -- noqa: RF01
    )
