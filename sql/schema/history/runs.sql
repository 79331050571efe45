-- Kept from run to run. A change here needs a script in sql/migrations/.

CREATE TABLE history_format (
    version INTEGER NOT NULL
);
COMMENT ON TABLE history_format IS 'One row: the version of the history tables'' layout.';
COMMENT ON COLUMN history_format.version IS
'Rises when a release changes the layout. Older layouts are migrated.';

CREATE TABLE runs (
    run_id INTEGER NOT NULL,
    sequence INTEGER,
    previous_run_id INTEGER,
    as_of DATE NOT NULL,
    quarter VARCHAR NOT NULL,
    backdated BOOLEAN NOT NULL,
    started_at TIMESTAMP NOT NULL,
    tool_version VARCHAR NOT NULL,
    ingest_id VARCHAR,
    history_since DATE,
    reported BOOLEAN NOT NULL,
    compared_run_id INTEGER
);
COMMENT ON TABLE runs IS 'One row per audit run. Order them by sequence, not by run_id.';
COMMENT ON COLUMN runs.run_id IS
'Numbers runs as they were made. The current tables are from the last live one.';
COMMENT ON COLUMN runs.sequence IS
'Place in the timeline, by as_of and then run_id. Backdated runs renumber it.';
COMMENT ON COLUMN runs.previous_run_id IS 'The run before it in the timeline. Null for the first.';
COMMENT ON COLUMN runs.as_of IS 'The day (UTC) that the run describes.';
COMMENT ON COLUMN runs.quarter IS 'The calendar quarter of as_of, such as 2026Q4.';
COMMENT ON COLUMN runs.backdated IS 'True for a run made with --as-of, false for a live one.';
COMMENT ON COLUMN runs.started_at IS 'When the run was made (UTC).';
COMMENT ON COLUMN runs.tool_version IS 'The version of tfaudit that made it.';
COMMENT ON COLUMN runs.ingest_id IS 'Identifies the ingest whose facts it modelled.';
COMMENT ON COLUMN runs.history_since IS
'The day from which it searched commits for incidents. Null if it read no git history.';
COMMENT ON COLUMN runs.reported IS
'False if it failed or was killed after publishing. The next run then reports its changes too.';
COMMENT ON COLUMN runs.compared_run_id IS
'The last reported run before it, since which its findings are new. Null if there is none.';

CREATE TABLE run_repos (
    run_id INTEGER NOT NULL,
    repo VARCHAR NOT NULL,
    repo_key VARCHAR NOT NULL,
    commit_sha VARCHAR,
    status VARCHAR NOT NULL,
    error VARCHAR,
    files INTEGER NOT NULL,
    files_failed INTEGER NOT NULL,
    resources INTEGER NOT NULL,
    repetitions INTEGER NOT NULL,
    unresolved INTEGER NOT NULL,
    calls INTEGER,
    calls_unfollowed INTEGER,
    calls_partly_followed INTEGER,
    commits INTEGER,
    quarter_commits INTEGER
);
COMMENT ON TABLE run_repos IS
'One row per run and repository: the commit audited and how much of it was read.';
COMMENT ON COLUMN run_repos.run_id IS 'The run, in runs.';
COMMENT ON COLUMN run_repos.repo IS 'The repository''s name at the time.';
COMMENT ON COLUMN run_repos.repo_key IS 'Identifies the repository across renames.';
COMMENT ON COLUMN run_repos.commit_sha IS 'The commit audited. Null for a plain folder.';
COMMENT ON COLUMN run_repos.status IS 'ok, or failed if it could not be read.';
COMMENT ON COLUMN run_repos.error IS 'Why it could not be read.';
COMMENT ON COLUMN run_repos.files IS 'Terraform files found.';
COMMENT ON COLUMN run_repos.files_failed IS 'Terraform files that could not be read.';
COMMENT ON COLUMN run_repos.resources IS 'Resource blocks.';
COMMENT ON COLUMN run_repos.repetitions IS 'Uses of count, for_each and dynamic.';
COMMENT ON COLUMN run_repos.unresolved IS 'Repetitions whose pattern could not be told.';
COMMENT ON COLUMN run_repos.calls IS 'As in coverage. May be null in runs before format 3.';
COMMENT ON COLUMN run_repos.calls_unfollowed IS 'As in coverage. May be null in runs before format 3.';
COMMENT ON COLUMN run_repos.calls_partly_followed IS 'As in coverage. May be null in runs before format 3.';
COMMENT ON COLUMN run_repos.commits IS
'First-parent commits that were examined in full for incidents. Null in runs before format 3.';
COMMENT ON COLUMN run_repos.quarter_commits IS 'Those of them that were made in the run''s quarter.';

CREATE TABLE run_patterns (
    run_id INTEGER NOT NULL,
    repo VARCHAR NOT NULL,
    repo_key VARCHAR NOT NULL,
    construct VARCHAR NOT NULL,
    pattern VARCHAR NOT NULL,
    repetitions INTEGER NOT NULL
);
COMMENT ON TABLE run_patterns IS
'One row per run, repository, construct and pattern: the pattern mix.';
COMMENT ON COLUMN run_patterns.run_id IS 'The run, in runs.';
COMMENT ON COLUMN run_patterns.repo IS 'The repository''s name at the time.';
COMMENT ON COLUMN run_patterns.repo_key IS 'Identifies the repository across renames.';
COMMENT ON COLUMN run_patterns.construct IS 'count, for_each or dynamic.';
COMMENT ON COLUMN run_patterns.pattern IS 'As in repetitions.';
COMMENT ON COLUMN run_patterns.repetitions IS 'How many there were.';

CREATE TABLE run_rules (
    run_id INTEGER NOT NULL,
    rule VARCHAR NOT NULL,
    digest VARCHAR NOT NULL,
    grading_digest VARCHAR
);
COMMENT ON TABLE run_rules IS 'One row per run and rule that it applied.';
COMMENT ON COLUMN run_rules.run_id IS 'The run, in runs.';
COMMENT ON COLUMN run_rules.rule IS 'The rule''s name.';
COMMENT ON COLUMN run_rules.digest IS
'Changes with the rule''s SQL, the patterns, the extractor and its settings.';
COMMENT ON COLUMN run_rules.grading_digest IS
'Changes with the config that sets its severities. Null in runs of format 1.';

CREATE TABLE module_versions (
    version_id INTEGER NOT NULL,
    repo_key VARCHAR NOT NULL,
    module_dir VARCHAR NOT NULL,
    content_digest VARCHAR,
    readable BOOLEAN NOT NULL,
    unread_digest VARCHAR,
    stale BOOLEAN NOT NULL,
    uses STRUCT(repo_key VARCHAR, module_dir VARCHAR)[],
    inputs_read VARCHAR[],
    inputs_unread VARCHAR[]
);
COMMENT ON TABLE module_versions IS
'Storage: each distinct state of a module folder, kept once for all runs.';
COMMENT ON COLUMN module_versions.version_id IS 'Identifies this state.';
COMMENT ON COLUMN module_versions.repo_key IS 'Identifies the repository across renames.';
COMMENT ON COLUMN module_versions.module_dir IS 'The module''s folder.';
COMMENT ON COLUMN module_versions.content_digest IS
'Changes when the folder''s Terraform files do.';
COMMENT ON COLUMN module_versions.readable IS 'False if a file in the folder could not be read.';
COMMENT ON COLUMN module_versions.unread_digest IS 'Changes when those unreadable files do.';
COMMENT ON COLUMN module_versions.stale IS
'True if something that its findings are derived from had become unreadable.';
COMMENT ON COLUMN module_versions.uses IS 'The modules that it calls or, as a Terragrunt unit, runs.';
COMMENT ON COLUMN module_versions.inputs_read IS
'The data files, variables files and module calls that its findings were derived from.';
COMMENT ON COLUMN module_versions.inputs_unread IS
'What its findings were derived without. Null in runs of format 1.';

CREATE TABLE run_module_versions (
    run_id INTEGER NOT NULL,
    version_id INTEGER NOT NULL
);
COMMENT ON TABLE run_module_versions IS 'Storage: the state of each module folder in each run.';
COMMENT ON COLUMN run_module_versions.run_id IS 'The run, in runs.';
COMMENT ON COLUMN run_module_versions.version_id IS 'The state, in module_versions.';

CREATE TABLE incident_history (
    run_id INTEGER NOT NULL,
    repo VARCHAR NOT NULL,
    repo_key VARCHAR NOT NULL,
    commit_sha VARCHAR NOT NULL,
    committed_at TIMESTAMP,
    kind VARCHAR NOT NULL,
    module_dir VARCHAR,
    path VARCHAR,
    address VARCHAR,
    instances_affected INTEGER,
    message VARCHAR
);
COMMENT ON TABLE incident_history IS
'One row per incident that any run saw, also after it leaves the history window.';
COMMENT ON COLUMN incident_history.run_id IS 'The first run in the timeline that saw it.';
COMMENT ON COLUMN incident_history.repo IS 'The repository''s name at the time.';
COMMENT ON COLUMN incident_history.repo_key IS 'Identifies the repository across renames.';
COMMENT ON COLUMN incident_history.commit_sha IS 'The commit that disturbed the block.';
COMMENT ON COLUMN incident_history.committed_at IS 'When it was committed (UTC).';
COMMENT ON COLUMN incident_history.kind IS 'index_shift or unmoved_migration.';
COMMENT ON COLUMN incident_history.module_dir IS 'The block''s module folder.';
COMMENT ON COLUMN incident_history.path IS 'The block''s file.';
COMMENT ON COLUMN incident_history.address IS 'The block''s address in its module.';
COMMENT ON COLUMN incident_history.instances_affected IS
'How many instances it disturbed, if known.';
COMMENT ON COLUMN incident_history.message IS 'What happened.';
