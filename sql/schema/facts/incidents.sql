-- What first-parent commits did. committed_at is in UTC; path and address are the block's after
-- the commit. A block has a row for each instance of its module, in each root and environment.

-- Surviving elements of a positional block that changed position. instances is how many, or null
-- if the block may have had no instances. The positions, such as [2], are those of the first.
-- If address is a call to a remote module, inner_block is the block in it whose elements moved.
CREATE TABLE shift_facts (
    repo VARCHAR,
    commit_sha VARCHAR,
    committed_at TIMESTAMP,
    module_dir VARCHAR,
    path VARCHAR,
    address VARCHAR,
    root VARCHAR,
    environment VARCHAR,
    collection VARCHAR,
    instances INTEGER,
    old_position VARCHAR,
    new_position VARCHAR,
    inner_block VARCHAR
);

-- A block that went to construct (count or for_each) from the other, with instances that no moved
-- block takes along. instances is how many, or null if that is not known.
CREATE TABLE migration_facts (
    repo VARCHAR,
    commit_sha VARCHAR,
    committed_at TIMESTAMP,
    module_dir VARCHAR,
    path VARCHAR,
    address VARCHAR,
    root VARCHAR,
    environment VARCHAR,
    former_address VARCHAR,
    construct VARCHAR,
    instances INTEGER
);

-- One row per instance of such a block whose new address is known. Addresses start at the root.
CREATE TABLE missing_moves (
    repo VARCHAR,
    commit_sha VARCHAR,
    committed_at TIMESTAMP,
    module_dir VARCHAR,
    path VARCHAR,
    address VARCHAR,
    root VARCHAR,
    environment VARCHAR,
    step INTEGER,
    moved_block VARCHAR,
    state_mv VARCHAR
);

-- One row per commit and positional block whose collection it edited, harmlessly or not.
CREATE TABLE collection_edits (
    repo VARCHAR,
    commit_sha VARCHAR,
    committed_at TIMESTAMP,
    module_dir VARCHAR,
    address VARCHAR
);

-- One row per commit in the search for incidents.
CREATE TABLE commit_facts (
    repo VARCHAR,
    commit_sha VARCHAR,
    committed_at TIMESTAMP
);

CREATE TABLE history_gaps (
    repo VARCHAR,
    commit_sha VARCHAR,
    committed_at TIMESTAMP,
    reason VARCHAR
);

COMMENT ON TABLE history_gaps IS
'One row per commit that could not be examined in full, and so may hide an incident.';
COMMENT ON COLUMN history_gaps.repo IS 'The repository, in repos.';
COMMENT ON COLUMN history_gaps.commit_sha IS 'The commit.';
COMMENT ON COLUMN history_gaps.committed_at IS 'When it was committed, in UTC.';
COMMENT ON COLUMN history_gaps.reason IS
'What was in the way: a file that does not parse, a missing object, a shallow clone.';
