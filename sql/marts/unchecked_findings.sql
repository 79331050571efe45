-- One row per finding of the run before that this run was in no position to see.
-- A finding with no collection does not say where its cause is, which may be a caller or a called
-- module. If its own module and rule are as they were, it may be hidden by a folder of its repository
-- that has since broken, or by any repository that has since failed.
WITH folders AS (
    SELECT
        versions.*,
        seen.run_id
    FROM run_module_versions AS seen
    INNER JOIN module_versions AS versions ON seen.version_id = versions.version_id
),

unread AS (
    SELECT repo_key, NULL AS module_dir FROM run_repos
    WHERE run_id = getvariable('run') AND status = 'failed'
    UNION ALL
    SELECT repo_key, module_dir FROM folders
    WHERE run_id = getvariable('run') AND NOT readable
),

runs_that_read_more AS (
    SELECT DISTINCT
        folders.run_id,
        if(unread.module_dir IS NULL, NULL, unread.repo_key) AS only_in
    FROM folders
    INNER JOIN unread
        ON folders.repo_key = unread.repo_key AND coalesce(folders.module_dir = unread.module_dir, TRUE)
    WHERE folders.readable
),

last_sightings AS (
    SELECT
        found.fingerprint,
        found.rule,
        found.repo_key,
        found.module_dir,
        arg_max(runs.run_id, runs.sequence) AS run_id
    FROM run_finding_versions AS seen
    INNER JOIN finding_versions AS found ON seen.version_id = found.version_id
    INNER JOIN runs ON seen.run_id = runs.run_id
    INNER JOIN runs AS own ON runs.sequence < own.sequence AND own.run_id = getvariable('run')
    WHERE NOT seen.stale AND found.collection IS NULL
    GROUP BY ALL
),

possibly_hidden AS (
    SELECT last_sightings.fingerprint
    FROM last_sightings
    INNER JOIN folders USING (run_id, repo_key, module_dir)
    INNER JOIN run_rules USING (run_id, rule)
    SEMI JOIN rule_digests USING (rule, digest)
    SEMI JOIN runs_that_read_more AS fuller
        ON last_sightings.run_id = fuller.run_id AND coalesce(last_sightings.repo_key = fuller.only_in, TRUE)
    INNER JOIN run_module_versions AS held
        ON folders.version_id = held.version_id AND held.run_id = getvariable('run')
)

SELECT * FROM unread_findings(getvariable('run'))
UNION
SELECT earlier.*
FROM findings_of_run((SELECT previous_run_id FROM runs WHERE run_id = getvariable('run'))) AS earlier
SEMI JOIN possibly_hidden USING (fingerprint)
