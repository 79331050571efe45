CREATE TABLE incidents (
    repo VARCHAR,
    commit_sha VARCHAR,
    committed_at TIMESTAMP,
    kind VARCHAR,
    module_dir VARCHAR,
    path VARCHAR,
    address VARCHAR,
    instances_affected INTEGER,
    message VARCHAR,
    advice VARCHAR
);

COMMENT ON TABLE incidents IS 'One row per commit and block that it disturbed.';
COMMENT ON COLUMN incidents.repo IS 'The repository.';
COMMENT ON COLUMN incidents.commit_sha IS 'The commit.';
COMMENT ON COLUMN incidents.committed_at IS 'When it was committed, in UTC.';
COMMENT ON COLUMN incidents.kind IS 'index_shift or unmoved_migration.';
COMMENT ON COLUMN incidents.module_dir IS 'The block''s module folder.';
COMMENT ON COLUMN incidents.path IS 'The block''s file after the commit.';
COMMENT ON COLUMN incidents.address IS 'The block''s address in its module.';
COMMENT ON COLUMN incidents.instances_affected IS 'Instances that lost their address or element. Null if not known.';
COMMENT ON COLUMN incidents.message IS 'What the commit did.';
COMMENT ON COLUMN incidents.advice IS 'What can still be done.';

-- One row per commit and block whose collection it edited, harmlessly or not.
CREATE TABLE collection_edits (repo VARCHAR, commit_sha VARCHAR, module_dir VARCHAR, address VARCHAR);
