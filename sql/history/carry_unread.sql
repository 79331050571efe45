-- A backdated run can show that a later run, which could not read some code, missed findings in it.
-- Carries them into that later run, so that they do not count as fixed.
INSERT INTO run_finding_versions BY NAME
SELECT
    runs.run_id,
    unread.version_id,
    waiver_holds(unread.waiver_source, unread.waiver_expires, runs.as_of) AS waived,
    TRUE AS stale
FROM unread_findings(getvariable('run')) AS unread
INNER JOIN runs ON runs.run_id = getvariable('run')
WHERE unread.fingerprint NOT IN (
    SELECT held.fingerprint FROM findings_of_run(getvariable('run')) AS held
);
