-- History format 1: two nights of a repository `net`, with one finding fixed on the second.

CREATE TABLE finding_versions(version_id INTEGER NOT NULL, fingerprint VARCHAR NOT NULL, "rule" VARCHAR NOT NULL, severity VARCHAR NOT NULL, confidence VARCHAR, score DOUBLE, repo VARCHAR NOT NULL, repo_key VARCHAR NOT NULL, module_dir VARCHAR, path VARCHAR, line INTEGER, address VARCHAR, message VARCHAR, advice VARCHAR, expression VARCHAR, "owner" VARCHAR, collection VARCHAR, collection_repo VARCHAR, collection_path VARCHAR, collection_line INTEGER, waiver_source VARCHAR, waiver_reason VARCHAR, waiver_expires DATE, score_severity DOUBLE, score_damage DOUBLE, score_data DOUBLE, score_chain DOUBLE, score_production DOUBLE, score_history DOUBLE, score_weight DOUBLE, low_priority BOOLEAN, excluded BOOLEAN NOT NULL, digest VARCHAR NOT NULL);
INSERT INTO finding_versions VALUES
    (1, '734f1de8dda30d75', 'index-drift', 'low', 'high', 40.0, 'net', 'net', '.', 'main.tf', 5, 'terraform_data.kept', 'Instances take input by position from local.kept (main.tf:2). Removing or inserting an element shifts all later instances, and Terraform rewrites each in place with another''s settings. How many instances that affects is not known.', 'Use for_each keyed by the element, which sets input, if that is unique, and add a moved block for each instance.', 'length(local.kept)', NULL, 'local.kept', 'net', 'main.tf', 2, NULL, NULL, NULL, 10.0, 0.0, 0.0, 0.0, 0.0, 30.0, 1.0, FALSE, FALSE, 'b7bcf5debd7a95eb'),
    (2, 'cd2d19b23776b827', 'index-drift', 'low', 'high', 40.0, 'net', 'net', '.', 'main.tf', 13, 'terraform_data.fixed', 'Instances take input by position from local.fixed (main.tf:10). Removing or inserting an element shifts all later instances, and Terraform rewrites each in place with another''s settings. How many instances that affects is not known.', 'Use for_each keyed by the element, which sets input, if that is unique, and add a moved block for each instance.', 'length(local.fixed)', NULL, 'local.fixed', 'net', 'main.tf', 10, NULL, NULL, NULL, 10.0, 0.0, 0.0, 0.0, 0.0, 30.0, 1.0, FALSE, FALSE, 'e28689a6b04e1726');

CREATE TABLE run_finding_versions(run_id INTEGER NOT NULL, version_id INTEGER NOT NULL, waived BOOLEAN NOT NULL, stale BOOLEAN NOT NULL);
INSERT INTO run_finding_versions VALUES
    (1, 1, FALSE, FALSE),
    (1, 2, FALSE, FALSE),
    (2, 1, FALSE, FALSE);

CREATE TABLE finding_events(run_id INTEGER NOT NULL, fingerprint VARCHAR NOT NULL, "event" VARCHAR NOT NULL, open_change INTEGER NOT NULL, "rule" VARCHAR NOT NULL, severity VARCHAR NOT NULL, repo VARCHAR NOT NULL, repo_key VARCHAR NOT NULL, path VARCHAR, line INTEGER, address VARCHAR, "owner" VARCHAR, message VARCHAR, open_since DATE);
INSERT INTO finding_events VALUES
    (1, '734f1de8dda30d75', 'repo_added', 1, 'index-drift', 'low', 'net', 'net', 'main.tf', 5, 'terraform_data.kept', NULL, 'Instances take input by position from local.kept (main.tf:2). Removing or inserting an element shifts all later instances, and Terraform rewrites each in place with another''s settings. How many instances that affects is not known.', NULL),
    (1, 'cd2d19b23776b827', 'repo_added', 1, 'index-drift', 'low', 'net', 'net', 'main.tf', 13, 'terraform_data.fixed', NULL, 'Instances take input by position from local.fixed (main.tf:10). Removing or inserting an element shifts all later instances, and Terraform rewrites each in place with another''s settings. How many instances that affects is not known.', NULL),
    (2, 'cd2d19b23776b827', 'fixed', -1, 'index-drift', 'low', 'net', 'net', 'main.tf', 13, 'terraform_data.fixed', NULL, 'Instances take input by position from local.fixed (main.tf:10). Removing or inserting an element shifts all later instances, and Terraform rewrites each in place with another''s settings. How many instances that affects is not known.', '2026-03-01');

CREATE TABLE history_format("version" INTEGER NOT NULL);
INSERT INTO history_format VALUES
    (1);

CREATE TABLE runs(run_id INTEGER NOT NULL, "sequence" INTEGER, previous_run_id INTEGER, as_of DATE NOT NULL, "quarter" VARCHAR NOT NULL, backdated BOOLEAN NOT NULL, started_at TIMESTAMP NOT NULL, tool_version VARCHAR NOT NULL, ingest_id VARCHAR, history_since DATE);
INSERT INTO runs VALUES
    (1, 1, NULL, '2026-03-01', '2026Q1', FALSE, '2026-03-01 12:00:00', '0.1.0', '9970bb3128694a719a8e68ce08cb9a47', NULL),
    (2, 2, 1, '2026-03-02', '2026Q1', FALSE, '2026-03-02 12:00:00', '0.1.0', 'd6a265d52b974a51ab373fca01f99451', NULL);

CREATE TABLE run_repos(run_id INTEGER NOT NULL, repo VARCHAR NOT NULL, repo_key VARCHAR NOT NULL, commit_sha VARCHAR, status VARCHAR NOT NULL, "error" VARCHAR, files INTEGER NOT NULL, files_failed INTEGER NOT NULL, "resources" INTEGER NOT NULL, repetitions INTEGER NOT NULL, unresolved INTEGER NOT NULL);
INSERT INTO run_repos VALUES
    (1, 'net', 'net', NULL, 'ok', NULL, 1, 0, 2, 2, 0),
    (2, 'net', 'net', NULL, 'ok', NULL, 1, 0, 2, 2, 0);

CREATE TABLE run_patterns(run_id INTEGER NOT NULL, repo VARCHAR NOT NULL, repo_key VARCHAR NOT NULL, construct VARCHAR NOT NULL, pattern VARCHAR NOT NULL, repetitions INTEGER NOT NULL);
INSERT INTO run_patterns VALUES
    (1, 'net', 'net', 'count', 'positional', 2),
    (2, 'net', 'net', 'count', 'positional', 1),
    (2, 'net', 'net', 'for_each', 'keyed', 1);

CREATE TABLE run_rules(run_id INTEGER NOT NULL, "rule" VARCHAR NOT NULL, digest VARCHAR NOT NULL);
INSERT INTO run_rules VALUES
    (1, 'index-drift', 'f346ab0d5128cf30'),
    (2, 'index-drift', 'f346ab0d5128cf30');

CREATE TABLE module_versions(version_id INTEGER NOT NULL, repo_key VARCHAR NOT NULL, module_dir VARCHAR NOT NULL, content_digest VARCHAR, readable BOOLEAN NOT NULL);
INSERT INTO module_versions VALUES
    (1, 'net', '.', '27d2b172d48a180e', TRUE),
    (2, 'net', '.', '7b7f587a6ae96890', TRUE);

CREATE TABLE run_module_versions(run_id INTEGER NOT NULL, version_id INTEGER NOT NULL);
INSERT INTO run_module_versions VALUES
    (1, 1),
    (2, 2);

CREATE TABLE incident_history(run_id INTEGER NOT NULL, repo VARCHAR NOT NULL, repo_key VARCHAR NOT NULL, commit_sha VARCHAR NOT NULL, committed_at TIMESTAMP, kind VARCHAR NOT NULL, module_dir VARCHAR, path VARCHAR, address VARCHAR, instances_affected INTEGER, message VARCHAR);
