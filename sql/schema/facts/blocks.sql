CREATE TABLE files (repo VARCHAR, path VARCHAR, status VARCHAR, error VARCHAR, line INTEGER);

COMMENT ON TABLE files IS 'One row per Terraform, variables or Terragrunt file, and per data file or emptied folder that could not be read.';
COMMENT ON COLUMN files.repo IS 'The repository.';
COMMENT ON COLUMN files.path IS 'The file, relative to the repository. A symlink has a row of its own.';
COMMENT ON COLUMN files.status IS 'parsed, failed, or skipped where a .tofu file takes its place.';
COMMENT ON COLUMN files.error IS 'Why it failed or was skipped.';
COMMENT ON COLUMN files.line IS 'The line of the error, if it has one.';

CREATE TABLE module_calls (
    repo VARCHAR,
    module_dir VARCHAR,
    path VARCHAR,
    line INTEGER,
    address VARCHAR,
    source VARCHAR,
    version VARCHAR,
    target_repo VARCHAR,
    target_dir VARCHAR,
    unresolved_reason VARCHAR,
    package VARCHAR,
    ref VARCHAR,
    resolved_version VARCHAR,
    resolved_from VARCHAR
);

COMMENT ON TABLE module_calls IS 'One row per module block.';
COMMENT ON COLUMN module_calls.repo IS 'The calling repository.';
COMMENT ON COLUMN module_calls.module_dir IS 'The calling module''s folder, or . at the top.';
COMMENT ON COLUMN module_calls.path IS 'The block''s file.';
COMMENT ON COLUMN module_calls.line IS 'The block''s first line.';
COMMENT ON COLUMN module_calls.address IS 'The call''s address in its module, such as module.vpc.';
COMMENT ON COLUMN module_calls.source IS 'The source as written, less any credentials.';
COMMENT ON COLUMN module_calls.version IS 'The version constraint as written.';
COMMENT ON COLUMN module_calls.target_repo IS 'The audited repository that holds the called module. Null if none does.';
COMMENT ON COLUMN module_calls.target_dir IS 'The called module''s folder in target_repo.';
COMMENT ON COLUMN module_calls.unresolved_reason IS 'Why the call could not be followed. Null if it was.';
COMMENT ON COLUMN module_calls.package IS 'A remote source without its subfolder or query. Null for a relative path.';
COMMENT ON COLUMN module_calls.ref IS 'The git ref, or else the version constraint, that a remote call asks for.';
COMMENT ON COLUMN module_calls.resolved_version IS 'The registry version, tag or commit that was read.';
COMMENT ON COLUMN module_calls.resolved_from IS 'Where a remote module was found: audited, installed, mirror or cache.';

CREATE TABLE block_references (
    repo VARCHAR,
    module_dir VARCHAR,
    path VARCHAR,
    line INTEGER,
    address VARCHAR,
    argument VARCHAR,
    target VARCHAR
);

COMMENT ON TABLE block_references IS 'One row per argument and thing in the same module that it refers to.';
COMMENT ON COLUMN block_references.repo IS 'The repository.';
COMMENT ON COLUMN block_references.module_dir IS 'The module''s folder, or . at the top.';
COMMENT ON COLUMN block_references.path IS 'The referring block''s file.';
COMMENT ON COLUMN block_references.line IS 'The referring block''s first line.';
COMMENT ON COLUMN block_references.address IS 'The referring block''s address.';
COMMENT ON COLUMN block_references.argument IS 'The argument, after any nested blocks that hold it, such as ingress.cidr_blocks.';
COMMENT ON COLUMN block_references.target IS 'The address referred to: a variable, local, resource, data source or module call.';

CREATE TABLE environments (repo VARCHAR, root VARCHAR, environment VARCHAR, module_dir VARCHAR);

COMMENT ON TABLE environments IS 'One row per root and set of inputs that it was evaluated with.';
COMMENT ON COLUMN environments.repo IS 'The repository.';
COMMENT ON COLUMN environments.root IS 'The folder that Terraform or Terragrunt is run in.';
COMMENT ON COLUMN environments.environment IS 'The environment''s name; default is what a plain plan would use.';
COMMENT ON COLUMN environments.module_dir IS 'The root module''s folder. It differs from root under Terragrunt.';

-- One row per environment of a Terragrunt unit whose remote source is in an audited repository.
CREATE TABLE unit_sources (repo VARCHAR, root VARCHAR, target_repo VARCHAR, target_dir VARCHAR);

-- One row per folder. The digests cover its own Terraform files, and those of them that failed.
CREATE TABLE modules (repo VARCHAR, module_dir VARCHAR, content_digest VARCHAR, unread_digest VARCHAR);

-- One row per top-level block or local value. Argument names are separated by spaces.
CREATE TABLE block_facts (
    repo VARCHAR,
    module_dir VARCHAR,
    path VARCHAR,
    line INTEGER,
    address VARCHAR,
    end_line INTEGER,
    kind VARCHAR,
    type VARCHAR,
    name VARCHAR,
    provider VARCHAR,
    arguments VARCHAR,
    is_held_to_one BOOLEAN, -- it is a variable whose validation refuses a second element
    has_fixed_length BOOLEAN, -- it is a variable whose validation refuses one element more or fewer
    is_stateless BOOLEAN, -- it calls a module that, with all that it calls, is read and manages no resource
    prevents_destroy BOOLEAN
);

-- One row per resource whose arguments say what becomes of its data when it is destroyed:
--   deleted, detached, undecided:  of a server's inline volumes; deleted if any one is, anywhere
--   refused, refused unless empty: the deletion fails, in every environment
--   copied:                        a snapshot is taken first, in every environment
--   expires:                       it keeps its data only for a time, in every environment
CREATE TABLE retention_facts (repo VARCHAR, module_dir VARCHAR, address VARCHAR, outcome VARCHAR, setting VARCHAR);

-- One row per module with a count or for_each that, in its repository, only libraries and examples reach.
CREATE TABLE library_facts (repo VARCHAR, module_dir VARCHAR);

-- One row per root that is there to be called, with no sign that it is applied.
CREATE TABLE library_root_facts (
    repo VARCHAR,
    root VARCHAR,
    is_offered BOOLEAN -- it is in a repository of modules, or its README calls it from elsewhere
);

-- One row per module with a count or for_each, and file that does not parse but seems to call it.
CREATE TABLE unread_caller_facts (
    repo VARCHAR,
    module_dir VARCHAR,
    called VARCHAR, -- the folder that the file names: the module, or one that calls it
    path VARCHAR
);

-- One row per positional repetition, with how its instances differ.
CREATE TABLE variation_facts (
    repo VARCHAR,
    repetition_id VARCHAR,
    varying_arguments VARCHAR, -- those that may differ between instances, separated by spaces
    preferred_field VARCHAR, -- the field that keys hold in place of a position, where it is set
    naming_arguments VARCHAR, -- those that read only that field, separated by spaces
    changes_keys BOOLEAN -- keys hold something of the element whose position they hold
);

-- One row per read of index 0 in read_facts that is in such a context:
--   presence: it only tests whether there is an element
--   sole:     it is in the branch of a conditional that is taken when some number is one
CREATE TABLE index_context_facts (repo VARCHAR, path VARCHAR, read_offset INTEGER, context VARCHAR);

-- One row per group of sibling blocks that differ only in literals, at the first of them.
CREATE TABLE copy_facts (
    repo VARCHAR,
    module_dir VARCHAR,
    path VARCHAR,
    line INTEGER,
    address VARCHAR,
    copies INTEGER,
    others VARCHAR,
    arguments INTEGER,
    literals INTEGER,
    differing_literals INTEGER,
    differing_arguments VARCHAR
);

-- One row per rule named in a waiver comment. The line is the comment's. The address is null if it
-- belongs to no block. The doubt is a warning about its dates.
CREATE TABLE inline_waivers (
    repo VARCHAR,
    module_dir VARCHAR,
    path VARCHAR,
    line INTEGER,
    address VARCHAR,
    rule VARCHAR,
    reason VARCHAR,
    expires DATE,
    doubt VARCHAR
);

-- One row per module that a version file or a required_version, its own or a caller's, holds to a
-- Terraform without moved blocks, or that is written for one.
CREATE TABLE old_terraform_facts (
    repo VARCHAR,
    module_dir VARCHAR,
    path VARCHAR,
    versions VARCHAR,
    is_legacy BOOLEAN -- it is all in the syntax of Terraform 0.11, with or without such a file
);

-- One row per version constraint or lock that binds a module, its callers' included.
CREATE TABLE provider_requirements (
    repo VARCHAR,
    module_dir VARCHAR,
    provider VARCHAR,
    versions VARCHAR,
    path VARCHAR,
    lowest_major INTEGER,
    highest_major INTEGER
);
