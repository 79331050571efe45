-- Says what became of each finding between a run and the one before it, and why.

DELETE FROM finding_events WHERE run_id = getvariable('run');

INSERT INTO finding_events BY NAME
WITH current_run AS (
    SELECT * FROM runs WHERE run_id = getvariable('run')
),

earlier_runs AS (
    SELECT runs.* FROM runs
    INNER JOIN current_run ON runs.sequence < current_run.sequence
),

earlier_repos AS (
    SELECT
        run_repos.repo_key,
        run_repos.run_id,
        run_repos.status,
        current_run.sequence - earlier_runs.sequence AS runs_ago,
        row_number() OVER (
            PARTITION BY run_repos.repo_key ORDER BY earlier_runs.sequence DESC
        ) AS appearances_ago
    FROM run_repos
    INNER JOIN earlier_runs ON run_repos.run_id = earlier_runs.run_id
    CROSS JOIN current_run
),

-- The last run that could read each repository, if it has been a source ever since.
baselines AS (
    SELECT
        repo_key,
        arg_min(run_id, runs_ago) AS run_id
    FROM earlier_repos
    WHERE status = 'ok' AND runs_ago = appearances_ago
    GROUP BY repo_key
),

-- A module that was stale is compared with the last run that could judge it.
stale_baselines AS (
    SELECT
        versions.repo_key,
        versions.module_dir,
        arg_max(seen.run_id, earlier_runs.sequence) AS run_id
    FROM run_module_versions AS seen
    INNER JOIN module_versions AS versions ON seen.version_id = versions.version_id
    INNER JOIN earlier_runs ON seen.run_id = earlier_runs.run_id
    SEMI JOIN modules_of_run(run_before(getvariable('run'))) AS prior
        ON versions.repo_key = prior.repo_key AND versions.module_dir = prior.module_dir AND prior.stale
    WHERE NOT versions.stale
    GROUP BY versions.repo_key, versions.module_dir
),

unchanged_modules AS (
    SELECT
        versions.repo_key,
        versions.module_dir
    FROM run_module_versions AS seen
    INNER JOIN module_versions AS versions ON seen.version_id = versions.version_id
    INNER JOIN baselines ON versions.repo_key = baselines.repo_key
    LEFT JOIN stale_baselines AS judged
        ON versions.repo_key = judged.repo_key AND versions.module_dir = judged.module_dir
    WHERE seen.run_id IN (coalesce(judged.run_id, baselines.run_id), getvariable('run'))
    GROUP BY versions.repo_key, versions.module_dir, versions.content_digest
    HAVING count(*) = 2
),

pasts AS (
    SELECT
        events.fingerprint,
        bool_or(events.event = 'fixed') AS was_fixed,
        max(earlier_runs.as_of) FILTER (WHERE is_arrival(events.event)) AS open_since
    FROM finding_events AS events
    INNER JOIN earlier_runs ON events.run_id = earlier_runs.run_id
    GROUP BY events.fingerprint
),

changes AS (
    SELECT
        coalesce(held.fingerprint, prior.fingerprint) AS fingerprint,
        coalesce(held.rule, prior.rule) AS rule,
        coalesce(held.repo, prior.repo) AS repo,
        coalesce(held.repo_key, prior.repo_key) AS repo_key,
        coalesce(held.module_dir, prior.module_dir) AS module_dir,
        coalesce(held.path, prior.path) AS path,
        coalesce(held.line, prior.line) AS line,
        coalesce(held.address, prior.address) AS address,
        coalesce(held.message, prior.message) AS message,
        if(held.fingerprint IS NULL, prior.owner, held.owner) AS owner,
        prior.severity AS old_severity,
        held.severity AS new_severity,
        CASE WHEN NOT prior.excluded THEN if(prior.waived, 'waived', 'open') END AS old_status,
        CASE WHEN NOT held.excluded THEN if(held.waived, 'waived', 'open') END AS new_status,
        coalesce(prior.excluded <> held.excluded, FALSE) AS exclusion_changed
    FROM findings_of_run((SELECT current_run.previous_run_id FROM current_run)) AS prior
    FULL JOIN findings_of_run(getvariable('run')) AS held ON prior.fingerprint = held.fingerprint
    WHERE old_status IS DISTINCT FROM new_status OR old_severity <> new_severity
),

-- Why a finding came or went. If a rule and the module both changed, the module is the likelier.
explained AS (
    SELECT
        changes.*,
        pasts.was_fixed,
        pasts.open_since,
        CASE
            WHEN baselines.run_id IS NULL OR audited.run_id IS NULL THEN 'repo'
            WHEN changes.exclusion_changed THEN 'rules'
            WHEN old_rule.digest IS NULL OR new_rule.digest IS NULL THEN 'rules'
            WHEN old_rule.digest <> new_rule.digest AND unchanged_modules.repo_key IS NOT NULL
                THEN 'rules'
            ELSE 'code'
        END AS cause,
        coalesce(
            old_rule.grading_digest = new_rule.grading_digest,
            changes.rule NOT IN (SELECT overrides.rule FROM config_severities AS overrides)
        ) AS graded_alike
    FROM changes
    LEFT JOIN pasts ON changes.fingerprint = pasts.fingerprint
    LEFT JOIN baselines ON changes.repo_key = baselines.repo_key
    LEFT JOIN run_repos AS audited
        ON changes.repo_key = audited.repo_key AND audited.run_id = getvariable('run')
    LEFT JOIN stale_baselines AS judged
        ON changes.repo_key = judged.repo_key AND changes.module_dir = judged.module_dir
    LEFT JOIN run_rules AS old_rule
        ON changes.rule = old_rule.rule AND coalesce(judged.run_id, baselines.run_id) = old_rule.run_id
    LEFT JOIN run_rules AS new_rule
        ON changes.rule = new_rule.rule AND new_rule.run_id = getvariable('run')
    LEFT JOIN unchanged_modules
        ON changes.repo_key = unchanged_modules.repo_key
            AND changes.module_dir = unchanged_modules.module_dir
),

events AS (
    SELECT
        fingerprint,
        CASE
            WHEN cause = 'repo' THEN 'repo_added'
            WHEN cause = 'rules' THEN 'rules_added'
            WHEN was_fixed THEN 'reopened'
            ELSE 'opened'
        END AS event,
        1 AS open_change,
        new_severity AS severity
    FROM explained
    WHERE old_status IS NULL AND new_status IS NOT NULL
    UNION ALL
    SELECT
        fingerprint,
        CASE cause WHEN 'repo' THEN 'repo_dropped' WHEN 'rules' THEN 'rules_removed' ELSE 'fixed' END,
        if(old_status = 'open', -1, 0),
        old_severity
    FROM explained
    WHERE old_status IS NOT NULL AND new_status IS NULL
    UNION ALL
    -- A finding that arrives already waived is counted in and then out.
    SELECT fingerprint, 'waived', -1, if(old_status IS NULL, new_severity, old_severity)
    FROM explained
    WHERE new_status = 'waived' AND old_status IS DISTINCT FROM 'waived'
    UNION ALL
    SELECT fingerprint, 'waiver_lapsed', 1, new_severity FROM explained
    WHERE old_status = 'waived' AND new_status = 'open'
    UNION ALL
    SELECT fingerprint, 'regraded', unnest([-1, 1]), unnest([old_severity, new_severity])
    FROM explained
    WHERE old_status = 'open' AND new_status = 'open'
)

SELECT
    getvariable('run') AS run_id,
    events.*,
    explained.rule,
    explained.repo,
    explained.repo_key,
    explained.path,
    explained.line,
    explained.address,
    explained.owner,
    explained.message,
    if(explained.new_status IS NULL, explained.open_since, NULL) AS open_since,
    CASE
        WHEN
            events.event IN ('regraded', 'waiver_lapsed') AND events.open_change = 1
            AND explained.cause = 'code' AND explained.graded_alike
            AND severity_order(explained.new_severity) > severity_order(explained.old_severity)
            THEN explained.old_severity
    END AS raised_from
FROM events
INNER JOIN explained ON events.fingerprint = explained.fingerprint
ORDER BY explained.repo, explained.path, explained.line, events.fingerprint, events.open_change;
