-- Shared by the models and scripts that track findings over time. Private to the build.

CREATE MACRO containing_folder(path) AS
if(contains(path, '/'), regexp_replace(path, '/[^/]*$', ''), '.');

-- 1 for info up to 5 for critical; null for anything else.
CREATE MACRO severity_order(severity) AS
list_position(['info', 'low', 'medium', 'high', 'critical'], severity);

-- Equality comes first because addresses and paths may hold the brackets of a glob.
CREATE MACRO fits_glob(text, pattern) AS text = pattern OR text GLOB pattern;

-- Whether a row of config_waivers, or of inline_waivers, is about a finding.
CREATE MACRO entry_covers(waiver, finding) AS
fits_glob(finding['rule'], waiver['rule'])
AND fits_glob(finding['repo'], waiver['repo'])
AND fits_glob(finding['path'], waiver['path'])
AND fits_glob(finding['address'], waiver['address'])
AND coalesce(finding['fingerprint'] = waiver['fingerprint'], TRUE);

CREATE MACRO comment_covers(waiver, finding) AS
finding['repo'] = waiver['repo']
AND finding['module_dir'] = waiver['module_dir']
AND finding['address'] = waiver['address']
AND finding['rule'] = waiver['rule'];

CREATE MACRO waiver_holds(source, expires, day) AS
source IS NOT NULL AND coalesce(expires >= day, TRUE);

-- The events with which a finding enters the audit.
CREATE MACRO is_arrival(event) AS event IN ('opened', 'reopened', 'rules_added', 'repo_added');

CREATE MACRO findings_of_run(run) AS TABLE
SELECT
    versions.*,
    seen.waived,
    seen.stale
FROM run_finding_versions AS seen
INNER JOIN finding_versions AS versions ON seen.version_id = versions.version_id
WHERE seen.run_id = run;

CREATE MACRO modules_of_run(run) AS TABLE
SELECT versions.*
FROM run_module_versions AS seen
INNER JOIN module_versions AS versions ON seen.version_id = versions.version_id
WHERE seen.run_id = run;

CREATE MACRO run_before(run) AS (SELECT previous_run_id FROM runs WHERE run_id = run);

-- All that a row of module_versions says, as one value.
CREATE MACRO module_state(state) AS to_json(row(
    state.repo_key, state.module_dir, state.content_digest, state.readable, state.unread_digest,
    state.stale, state.uses, state.inputs_read, state.inputs_unread
))::VARCHAR; -- noqa: CP05

CREATE MACRO is_within(path, folder) AS folder IN ('.', path) OR starts_with(path, folder || '/');

CREATE MACRO sorted_union(one, other) AS list_sort(list_distinct(list_concat(one, other, [])));

-- The findings of the run before that this one was in no position to see. A file that was already
-- unreadable hides nothing, unless it has changed: a block may have moved into it.
CREATE MACRO unread_findings(run) AS TABLE
WITH unread AS (
    SELECT
        repo_key,
        NULL AS module_dir,
        TRUE AS hides_more
    FROM run_repos
    WHERE run_id = run AND status = 'failed'
    UNION ALL
    SELECT
        held.repo_key,
        held.module_dir,
        held.stale OR held.unread_digest IS DISTINCT FROM prior.unread_digest
    FROM modules_of_run(run) AS held
    LEFT JOIN modules_of_run(run_before(run)) AS prior USING (repo_key, module_dir)
    WHERE held.stale OR NOT held.readable
)

SELECT earlier.* EXCLUDE (stale)
FROM findings_of_run(run_before(run)) AS earlier
SEMI JOIN unread
    ON earlier.repo_key = unread.repo_key
        AND coalesce(earlier.module_dir = unread.module_dir, TRUE)
        AND (unread.hides_more OR earlier.stale)
WHERE
    earlier.rule IN (SELECT applied.rule FROM run_rules AS applied WHERE applied.run_id = run)
    AND earlier.repo_key IN (SELECT repos.repo_key FROM run_repos AS repos WHERE repos.run_id = run);
