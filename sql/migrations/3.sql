-- Format 3 keeps what the reports need to group findings, to tell teams and to ask for decisions.

ALTER TABLE finding_versions ADD COLUMN head_fingerprint VARCHAR;
ALTER TABLE finding_versions ADD COLUMN fix_status VARCHAR;
ALTER TABLE finding_versions ADD COLUMN collection_owners VARCHAR[];

ALTER TABLE run_repos ADD COLUMN calls INTEGER;
ALTER TABLE run_repos ADD COLUMN calls_unfollowed INTEGER;
ALTER TABLE run_repos ADD COLUMN calls_partly_followed INTEGER;
ALTER TABLE run_repos ADD COLUMN commits INTEGER;
ALTER TABLE run_repos ADD COLUMN quarter_commits INTEGER;

-- The published tables know most of this for the last live run.
CREATE TABLE IF NOT EXISTS findings (fingerprint VARCHAR, head_fingerprint VARCHAR, fix_status VARCHAR);
CREATE TABLE IF NOT EXISTS coverage (repo VARCHAR);
ALTER TABLE coverage ADD COLUMN IF NOT EXISTS calls_partly_followed INTEGER;
ALTER TABLE module_calls ADD COLUMN IF NOT EXISTS unresolved_reason VARCHAR;

UPDATE finding_versions SET head_fingerprint = findings.head_fingerprint, fix_status = findings.fix_status
FROM findings, run_finding_versions AS seen
WHERE
    finding_versions.fingerprint = findings.fingerprint
    AND finding_versions.version_id = seen.version_id
    AND seen.run_id = (SELECT max(runs.run_id) FROM runs WHERE NOT runs.backdated);

UPDATE run_repos SET
    calls = counts.calls,
    calls_unfollowed = counts.unfollowed,
    calls_partly_followed = counts.partly_followed
FROM (
    SELECT
        coverage.repo, -- noqa: RF01
        count(module_calls.repo) AS calls,
        count(module_calls.unresolved_reason) AS unfollowed,
        coalesce(max(coverage.calls_partly_followed), 0) AS partly_followed
    FROM coverage
    LEFT JOIN module_calls ON coverage.repo = module_calls.repo
    GROUP BY coverage.repo
) AS counts
WHERE
    run_repos.repo = counts.repo
    AND run_repos.run_id = (SELECT max(runs.run_id) FROM runs WHERE NOT runs.backdated);
