-- What the configuration says, and which run this is. Private to the build.
-- Unless noted, a repo, path, rule or address here is a glob.

-- Owners for files that CODEOWNERS does not cover or, with override, in its place. The highest ordinal wins.
CREATE TABLE config_owners (ordinal INTEGER, owner VARCHAR, repo VARCHAR, path VARCHAR, override BOOLEAN);

CREATE TABLE config_waivers (
    ordinal INTEGER,
    rule VARCHAR,
    repo VARCHAR,
    path VARCHAR,
    address VARCHAR,
    fingerprint VARCHAR,
    reason VARCHAR,
    expires DATE
);

-- The rule is an exact name.
CREATE TABLE config_severities (rule VARCHAR, severity VARCHAR);

CREATE TABLE config_exclusions (repo VARCHAR, path VARCHAR);

CREATE TABLE config_low_priority_paths (path VARCHAR);

-- Anchored regular expressions, in lower case, for the names and folders of production.
-- What a negated one matches is not production, whatever else matches.
CREATE TABLE config_production_patterns (pattern VARCHAR, negated BOOLEAN);

-- The rules of this run, each with a digest of whatever decides its findings.
CREATE TABLE rule_digests (rule VARCHAR, digest VARCHAR);

-- One row. The run's place in the timeline is filled in by history/begin_run.sql.
CREATE TABLE this_run (
    run_id INTEGER,
    as_of DATE,
    backdated BOOLEAN,
    started_at TIMESTAMP,
    tool_version VARCHAR,
    ingest_id VARCHAR,
    accepts_unread BOOLEAN
);
