-- What a warehouse of format 1 lacks besides history, so that it can be read before the next run.

ALTER TABLE findings ADD COLUMN fix_reason VARCHAR;
ALTER TABLE findings ADD COLUMN raised_from VARCHAR;

ALTER TABLE module_calls ADD COLUMN package VARCHAR;
ALTER TABLE module_calls ADD COLUMN ref VARCHAR;
ALTER TABLE module_calls ADD COLUMN resolved_version VARCHAR;
ALTER TABLE module_calls ADD COLUMN resolved_from VARCHAR;

CREATE TABLE unfollowed_calls AS
SELECT
    repo,
    path,
    line,
    address,
    NULL::VARCHAR AS inner_address,
    source AS package,
    unresolved_reason AS reason
FROM module_calls
WHERE unresolved_reason IS NOT NULL;

ALTER TABLE coverage ADD COLUMN calls INTEGER DEFAULT 0;
ALTER TABLE coverage ADD COLUMN calls_unfollowed INTEGER DEFAULT 0;
ALTER TABLE coverage ADD COLUMN calls_partly_followed INTEGER DEFAULT 0;

UPDATE coverage SET calls = counts.calls, calls_unfollowed = counts.unfollowed
FROM (
    SELECT
        repo,
        count(*) AS calls,
        count(unresolved_reason) AS unfollowed
    FROM module_calls
    GROUP BY repo
) AS counts
WHERE coverage.repo = counts.repo;

CREATE TABLE symlinks (repo VARCHAR, path VARCHAR, target VARCHAR);

CREATE TABLE stale_causes (
    repo VARCHAR, module_dir VARCHAR, kind VARCHAR, input_repo VARCHAR, name VARCHAR, line INTEGER,
    error VARCHAR
);

CREATE TABLE withheld_findings (
    fingerprint VARCHAR, rule VARCHAR, severity VARCHAR, repo VARCHAR, path VARCHAR, line INTEGER,
    address VARCHAR, message VARCHAR
);
