-- One row per block and rule that `tfaudit fix` looked at.
CREATE TABLE fix_facts (
    repo VARCHAR,
    module_dir VARCHAR,
    address VARCHAR,
    rule VARCHAR,
    status VARCHAR, -- available, needs flag or declined
    note VARCHAR
);
