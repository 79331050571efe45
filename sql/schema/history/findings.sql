-- Kept from run to run. A change here needs a script in sql/migrations/.

CREATE TABLE finding_versions (
    version_id INTEGER NOT NULL,
    fingerprint VARCHAR NOT NULL,
    rule VARCHAR NOT NULL,
    severity VARCHAR NOT NULL,
    confidence VARCHAR,
    score DOUBLE,
    repo VARCHAR NOT NULL,
    repo_key VARCHAR NOT NULL,
    module_dir VARCHAR,
    path VARCHAR,
    line INTEGER,
    address VARCHAR,
    message VARCHAR,
    advice VARCHAR,
    expression VARCHAR,
    owner VARCHAR,
    collection VARCHAR,
    collection_repo VARCHAR,
    collection_path VARCHAR,
    collection_line INTEGER,
    waiver_source VARCHAR,
    waiver_reason VARCHAR,
    waiver_expires DATE,
    score_severity DOUBLE,
    score_damage DOUBLE,
    score_data DOUBLE,
    score_chain DOUBLE,
    score_production DOUBLE,
    score_history DOUBLE,
    score_weight DOUBLE,
    low_priority BOOLEAN,
    excluded BOOLEAN NOT NULL,
    digest VARCHAR NOT NULL,
    head_fingerprint VARCHAR,
    fix_status VARCHAR,
    collection_owners VARCHAR[]
);
COMMENT ON TABLE finding_versions IS
'Storage: each distinct state of a finding, kept once. Query run_findings instead.';
COMMENT ON COLUMN finding_versions.version_id IS 'Identifies this state.';
COMMENT ON COLUMN finding_versions.fingerprint IS 'Identifies the finding across runs.';
COMMENT ON COLUMN finding_versions.rule IS 'The rule that fired.';
COMMENT ON COLUMN finding_versions.severity IS 'critical, high, medium, low or info.';
COMMENT ON COLUMN finding_versions.confidence IS 'high, medium or low.';
COMMENT ON COLUMN finding_versions.score IS 'The score it was ranked by.';
COMMENT ON COLUMN finding_versions.repo IS 'The repository''s name at the time.';
COMMENT ON COLUMN finding_versions.repo_key IS 'Identifies the repository across renames.';
COMMENT ON COLUMN finding_versions.module_dir IS 'The module''s folder.';
COMMENT ON COLUMN finding_versions.path IS 'The block''s file.';
COMMENT ON COLUMN finding_versions.line IS 'The block''s first line.';
COMMENT ON COLUMN finding_versions.address IS 'The block''s address in its module.';
COMMENT ON COLUMN finding_versions.message IS 'What will happen.';
COMMENT ON COLUMN finding_versions.advice IS 'What to do.';
COMMENT ON COLUMN finding_versions.expression IS 'The expression at fault.';
COMMENT ON COLUMN finding_versions.owner IS 'Who owned it. Null if nobody did.';
COMMENT ON COLUMN finding_versions.collection IS 'The collection that someone edits.';
COMMENT ON COLUMN finding_versions.collection_repo IS 'The collection''s repository.';
COMMENT ON COLUMN finding_versions.collection_path IS 'The collection''s file.';
COMMENT ON COLUMN finding_versions.collection_line IS 'The collection''s line.';
COMMENT ON COLUMN finding_versions.waiver_source IS
'Where its waiver was: config or inline. Null without one.';
COMMENT ON COLUMN finding_versions.waiver_reason IS 'The waiver''s reason.';
COMMENT ON COLUMN finding_versions.waiver_expires IS
'The last day of the waiver. Null if it has no end.';
COMMENT ON COLUMN finding_versions.score_severity IS 'As in findings.';
COMMENT ON COLUMN finding_versions.score_damage IS 'As in findings.';
COMMENT ON COLUMN finding_versions.score_data IS 'As in findings.';
COMMENT ON COLUMN finding_versions.score_chain IS 'As in findings.';
COMMENT ON COLUMN finding_versions.score_production IS 'As in findings.';
COMMENT ON COLUMN finding_versions.score_history IS 'As in findings.';
COMMENT ON COLUMN finding_versions.score_weight IS 'As in findings.';
COMMENT ON COLUMN finding_versions.low_priority IS 'As in findings.';
COMMENT ON COLUMN finding_versions.excluded IS 'True if the config kept it out of the findings.';
COMMENT ON COLUMN finding_versions.digest IS 'A hash of the other columns, to find a state again.';
COMMENT ON COLUMN finding_versions.head_fingerprint IS 'As in findings. May be null in runs before format 3.';
COMMENT ON COLUMN finding_versions.fix_status IS 'As in findings. May be null in runs before format 3.';
COMMENT ON COLUMN finding_versions.collection_owners IS 'As in findings. Null in runs before format 3.';

CREATE TABLE run_finding_versions (
    run_id INTEGER NOT NULL,
    version_id INTEGER NOT NULL,
    waived BOOLEAN NOT NULL,
    stale BOOLEAN NOT NULL
);
COMMENT ON TABLE run_finding_versions IS
'Storage: the state of each finding in each run. Query run_findings instead.';
COMMENT ON COLUMN run_finding_versions.run_id IS 'The run, in runs.';
COMMENT ON COLUMN run_finding_versions.version_id IS 'The state, in finding_versions.';
COMMENT ON COLUMN run_finding_versions.waived IS 'True if a waiver was in force.';
COMMENT ON COLUMN run_finding_versions.stale IS
'True if its code could not be read, so it was carried from the run before.';

-- DuckDB 1.x must be able to run this, and cannot read an if() that 2.0 has stored.
CREATE VIEW run_findings AS
SELECT
    seen.run_id,
    versions.fingerprint,
    versions.rule,
    versions.severity,
    versions.confidence,
    versions.score,
    versions.repo,
    versions.repo_key,
    versions.module_dir,
    versions.path,
    versions.line,
    versions.address,
    versions.message,
    versions.advice,
    versions.expression,
    versions.owner,
    versions.collection,
    versions.collection_repo,
    versions.collection_path,
    versions.collection_line,
    versions.waiver_source,
    versions.waiver_reason,
    versions.waiver_expires,
    CASE WHEN seen.waived THEN 'waived' ELSE 'open' END AS status,
    seen.stale
FROM run_finding_versions AS seen
INNER JOIN finding_versions AS versions ON seen.version_id = versions.version_id
WHERE NOT versions.excluded;
COMMENT ON VIEW run_findings IS 'One row per run and finding that it held.';
COMMENT ON COLUMN run_findings.run_id IS 'The run, in runs.';
COMMENT ON COLUMN run_findings.fingerprint IS 'Identifies the finding across runs.';
COMMENT ON COLUMN run_findings.rule IS 'The rule that fired.';
COMMENT ON COLUMN run_findings.severity IS 'critical, high, medium, low or info.';
COMMENT ON COLUMN run_findings.confidence IS 'high, medium or low.';
COMMENT ON COLUMN run_findings.score IS 'The score it was ranked by.';
COMMENT ON COLUMN run_findings.repo IS 'The repository''s name at the time.';
COMMENT ON COLUMN run_findings.repo_key IS 'Identifies the repository across renames.';
COMMENT ON COLUMN run_findings.module_dir IS 'The module''s folder.';
COMMENT ON COLUMN run_findings.path IS 'The block''s file.';
COMMENT ON COLUMN run_findings.line IS 'The block''s first line.';
COMMENT ON COLUMN run_findings.address IS 'The block''s address in its module.';
COMMENT ON COLUMN run_findings.message IS 'What will happen.';
COMMENT ON COLUMN run_findings.advice IS 'What to do.';
COMMENT ON COLUMN run_findings.expression IS 'The expression at fault.';
COMMENT ON COLUMN run_findings.owner IS 'Who owned it. Null if nobody did.';
COMMENT ON COLUMN run_findings.collection IS 'The collection that someone edits.';
COMMENT ON COLUMN run_findings.collection_repo IS 'The collection''s repository.';
COMMENT ON COLUMN run_findings.collection_path IS 'The collection''s file.';
COMMENT ON COLUMN run_findings.collection_line IS 'The collection''s line.';
COMMENT ON COLUMN run_findings.waiver_source IS
'Where its waiver was: config or inline. Null without one.';
COMMENT ON COLUMN run_findings.waiver_reason IS 'The waiver''s reason.';
COMMENT ON COLUMN run_findings.waiver_expires IS
'The last day of the waiver. Null if it has no end.';
COMMENT ON COLUMN run_findings.status IS
'open or waived. The run''s new findings are in finding_events.';
COMMENT ON COLUMN run_findings.stale IS
'True if its code could not be read, so it was carried from the run before.';

CREATE TABLE finding_events (
    run_id INTEGER NOT NULL,
    fingerprint VARCHAR NOT NULL,
    event VARCHAR NOT NULL,
    open_change INTEGER NOT NULL,
    rule VARCHAR NOT NULL,
    severity VARCHAR NOT NULL,
    repo VARCHAR NOT NULL,
    repo_key VARCHAR NOT NULL,
    path VARCHAR,
    line INTEGER,
    address VARCHAR,
    owner VARCHAR,
    message VARCHAR,
    open_since DATE,
    raised_from VARCHAR
);
COMMENT ON TABLE finding_events IS
'One row per change to a finding between a run and the one before it.';
COMMENT ON COLUMN finding_events.run_id IS 'The run that saw the change.';
COMMENT ON COLUMN finding_events.fingerprint IS 'Identifies the finding across runs.';
COMMENT ON COLUMN finding_events.event IS
'In the estate: opened, reopened, fixed, waived, waiver_lapsed (expired or removed). In the audit: rules_added, rules_removed, repo_added (also all of the first run), repo_dropped, regraded (two rows: out of the old severity, into the new).';
COMMENT ON COLUMN finding_events.open_change IS
'Effect on the open count: 1, -1, or 0 when a waived finding goes. Its sum up to a run is that run''s open count, also within one severity.';
COMMENT ON COLUMN finding_events.rule IS 'The finding''s rule.';
COMMENT ON COLUMN finding_events.severity IS 'The severity whose open count it changes.';
COMMENT ON COLUMN finding_events.repo IS 'The repository''s name at the time.';
COMMENT ON COLUMN finding_events.repo_key IS 'Identifies the repository across renames.';
COMMENT ON COLUMN finding_events.path IS 'The block''s file.';
COMMENT ON COLUMN finding_events.line IS 'The block''s first line.';
COMMENT ON COLUMN finding_events.address IS 'The block''s address in its module.';
COMMENT ON COLUMN finding_events.owner IS 'The finding''s owner.';
COMMENT ON COLUMN finding_events.message IS 'The finding''s message.';
COMMENT ON COLUMN finding_events.open_since IS
'For a finding that goes: the day it last appeared. Gives the time to fix.';
COMMENT ON COLUMN finding_events.raised_from IS
'On the row into a higher severity, if an edit caused it and not the rules or the config: the old one.';
