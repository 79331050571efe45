-- One row per place that reads the id of a resource whose type the catalogue knows, or of a data
-- source that has none.
WITH typed AS (
    SELECT
        reads.*,
        starts_with(reads.target, 'data.') AS is_data,
        if(is_data, FALSE, types.has_id) AS target_has_id,
        types.id_copies,
        types.identity,
        coalesce(types.provider, split_part(reads.target_type, '_', 1)) AS provider,
        types.provider_version
    FROM read_facts AS reads
    LEFT JOIN provider_types AS types
        ON reads.target_type = types.type AND NOT starts_with(reads.target, 'data.')
    WHERE reads.fixed_index IS NULL
)

SELECT
    typed.*,
    mismatches.caveat,
    -- An expression over several kinds of block may be meant only for those that have an id.
    bool_or(coalesce(typed.target_has_id, TRUE)) OVER (
        PARTITION BY typed.repo, typed.path, typed.read_offset
    ) AS may_reach_an_id
FROM typed
LEFT JOIN version_mismatches AS mismatches
    ON typed.repo = mismatches.repo
        AND typed.module_dir = mismatches.module_dir
        AND typed.provider = mismatches.provider
        AND (typed.is_data OR typed.provider_version = mismatches.provider_version)
QUALIFY typed.target_has_id IS NOT NULL
