-- One row per place that reads the id of a resource whose type the catalogue knows.
SELECT
    reads.*,
    types.has_id,
    types.id_copies,
    types.identity,
    mismatches.caveat,
    -- An expression over several kinds of block may be meant only for those that have an id.
    bool_or(coalesce(types.has_id, TRUE)) OVER (
        PARTITION BY reads.repo, reads.path, reads.read_offset
    ) AS may_reach_an_id
FROM read_facts AS reads
LEFT JOIN provider_types AS types ON reads.target_type = types.type
LEFT JOIN version_mismatches AS mismatches
    ON reads.repo = mismatches.repo
        AND reads.module_dir = mismatches.module_dir
        AND types.provider = mismatches.provider
        AND types.provider_version = mismatches.provider_version
WHERE reads.fixed_index IS NULL
QUALIFY types.type IS NOT NULL
