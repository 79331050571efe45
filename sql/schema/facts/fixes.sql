-- One row per block and rule that `tfaudit fix` looked at, and another if `with_callers`.
CREATE TABLE fix_facts (
    repo VARCHAR,
    module_dir VARCHAR,
    address VARCHAR,
    rule VARCHAR,
    status VARCHAR, -- available, needs flag or declined
    note VARCHAR,
    reason VARCHAR, -- why it is declined, as a code of docs/fix-reasons.md; otherwise null
    awaits_apply BOOLEAN, -- it is declined for a value that a resource gives, and may give only once applied
    outdated_path VARCHAR, -- the file that holds Terraform to a release without moved blocks
    version_obstacle VARCHAR, -- a clause that says how it does
    with_callers BOOLEAN -- it was worked out a second time, with the callers in other repositories
);

-- One row per offered fix and module whose callers need moved blocks of their own for it.
CREATE TABLE fix_exposures (
    repo VARCHAR,
    module_dir VARCHAR,
    address VARCHAR,
    rule VARCHAR,
    called_dir VARCHAR
);
