-- What each folder's findings are derived from, beside its own files. Private to the build.

-- One row per folder and module that it calls or, as a Terragrunt unit, runs. A module from outside
-- its group brings those that it calls in turn.
CREATE TABLE module_links (repo VARCHAR, module_dir VARCHAR, target_repo VARCHAR, target_dir VARCHAR);

-- One row per folder, file or module that it asks for, and outcome.
CREATE TABLE input_facts (
    repo VARCHAR,
    module_dir VARCHAR,
    kind VARCHAR, -- file, call or state
    input_repo VARCHAR,
    name VARCHAR, -- a path; a local call's address; a remote call's source without its ref
    error VARCHAR, -- null if it was read
    line INTEGER,
    -- What an error means: a fault; a loss, if an earlier run read it; or nothing, as the code
    -- has allowed for it.
    absence VARCHAR,
    is_listed BOOLEAN -- the error belongs in files, whatever earlier runs read
);

-- One row per outermost folder that is there and shows no files.
CREATE TABLE empty_folders (repo VARCHAR, path VARCHAR);
