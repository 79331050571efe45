CREATE TABLE version_requirements (
    repo VARCHAR,
    module_dir VARCHAR,
    name VARCHAR,
    source VARCHAR,
    version_constraint VARCHAR,
    locked_version VARCHAR,
    path VARCHAR,
    line INTEGER
);

COMMENT ON TABLE version_requirements IS 'One row per required_version, provider requirement, or provider that only a lock file names.';
COMMENT ON COLUMN version_requirements.repo IS 'The repository.';
COMMENT ON COLUMN version_requirements.module_dir IS 'The module''s folder, or . at the top.';
COMMENT ON COLUMN version_requirements.name IS 'The provider''s local name, or terraform for required_version.';
COMMENT ON COLUMN version_requirements.source IS 'The provider''s source, such as hashicorp/aws, with a host only for a private registry. Null for required_version.';
COMMENT ON COLUMN version_requirements.version_constraint IS 'The constraint as written, if there is one.';
COMMENT ON COLUMN version_requirements.locked_version IS 'The version in the folder''s .terraform.lock.hcl, if there is one.';
COMMENT ON COLUMN version_requirements.path IS 'The file that states it.';
COMMENT ON COLUMN version_requirements.line IS 'The line that states it.';
