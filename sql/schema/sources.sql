CREATE TABLE repos (
    repo VARCHAR NOT NULL,
    commit_sha VARCHAR,
    status VARCHAR NOT NULL,
    error VARCHAR,
    committed_at TIMESTAMP,
    web_url VARCHAR,
    forge VARCHAR,
    path_prefix VARCHAR
);

COMMENT ON TABLE repos IS 'One row per repository that the latest run was asked to audit.';
COMMENT ON COLUMN repos.repo IS 'Its name: the path of its URL, its folder''s name, or as configured.';
COMMENT ON COLUMN repos.commit_sha IS
'The commit audited, or a checkout''s HEAD. Null for a plain folder, an empty or a failed one.';
COMMENT ON COLUMN repos.status IS 'ok, or failed if it could not be read.';
COMMENT ON COLUMN repos.error IS 'Why it could not be read.';
COMMENT ON COLUMN repos.committed_at IS 'When that commit was made, in UTC.';
COMMENT ON COLUMN repos.web_url IS 'Its web page, going by its URL or its origin remote.';
COMMENT ON COLUMN repos.forge IS 'github or gitlab, where known: how links to a line are spelled.';
COMMENT ON COLUMN repos.path_prefix IS
'For a source that is a folder inside a checkout, that folder. Paths are relative to it.';

-- The names that the configuration says a repository had before.
CREATE TABLE repo_former_names (
    repo VARCHAR NOT NULL,
    former_name VARCHAR NOT NULL
);

CREATE TABLE file_owners (
    repo VARCHAR NOT NULL,
    path VARCHAR NOT NULL,
    owner VARCHAR NOT NULL
);

COMMENT ON TABLE file_owners IS 'One row per Terraform or data file and owner that CODEOWNERS gives it.';
COMMENT ON COLUMN file_owners.repo IS 'The repository, in repos.';
COMMENT ON COLUMN file_owners.path IS 'The file, relative to the repository.';
COMMENT ON COLUMN file_owners.owner IS 'A user, a team or an e-mail address, as written there.';

CREATE TABLE symlinks (
    repo VARCHAR NOT NULL,
    path VARCHAR NOT NULL,
    target VARCHAR NOT NULL
);

COMMENT ON TABLE symlinks IS 'One row per symlink that stays within its repository.';
COMMENT ON COLUMN symlinks.repo IS 'The repository, in repos.';
COMMENT ON COLUMN symlinks.path IS 'The link, relative to the repository.';
COMMENT ON COLUMN symlinks.target IS 'The file or folder that it leads to, with every link followed.';
