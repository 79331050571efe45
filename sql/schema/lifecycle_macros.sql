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
    seen.waived
FROM run_finding_versions AS seen
INNER JOIN finding_versions AS versions ON seen.version_id = versions.version_id
WHERE seen.run_id = run;

-- The findings of the run before this one that this one was in no position to see: their
-- repository, their module folder or the folder of their collection could not be read.
CREATE MACRO unread_findings(run) AS TABLE
WITH unread AS (
    SELECT
        repo_key,
        repo,
        NULL AS module_dir
    FROM run_repos
    WHERE run_id = run AND status = 'failed'
    UNION ALL
    SELECT
        repos.repo_key,
        repos.repo,
        versions.module_dir
    FROM run_module_versions AS seen
    INNER JOIN module_versions AS versions ON seen.version_id = versions.version_id
    INNER JOIN run_repos AS repos ON seen.run_id = repos.run_id AND versions.repo_key = repos.repo_key
    WHERE seen.run_id = run AND NOT versions.readable
)

SELECT earlier.*
FROM findings_of_run((SELECT previous_run_id FROM runs WHERE run_id = run)) AS earlier
WHERE
    earlier.rule IN (SELECT applied.rule FROM run_rules AS applied WHERE applied.run_id = run)
    AND earlier.repo_key IN (SELECT repos.repo_key FROM run_repos AS repos WHERE repos.run_id = run)
    AND (
        EXISTS (
            SELECT 1 FROM unread
            WHERE
                unread.repo_key = earlier.repo_key
                AND coalesce(unread.module_dir = earlier.module_dir, TRUE)
        )
        OR EXISTS (
            SELECT 1 FROM unread
            WHERE
                unread.repo = earlier.collection_repo
                AND coalesce(unread.module_dir = containing_folder(earlier.collection_path), TRUE)
        )
    );
