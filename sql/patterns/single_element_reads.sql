-- One row per block that reads a fixed index of a positional block whose list is a literal of one
-- element. Of a module that has several callers, only the calls that the reader names count.
WITH reads AS (
    SELECT DISTINCT
        repo,
        module_dir,
        address,
        target_repetition_id
    FROM read_facts
    WHERE fixed_index IS NOT NULL
),

lists AS (
    SELECT
        reads.*,
        sources.kind,
        sources.name,
        sources.elements,
        bool_or(contains(sources.via || ' ' || sources.name, calls.target || '.')) IS TRUE AS is_named
    FROM reads
    INNER JOIN positional_sources AS sources ON reads.target_repetition_id = sources.repetition_id
    LEFT JOIN block_references AS calls
        ON reads.repo = calls.repo
            AND reads.module_dir = calls.module_dir
            AND reads.address = calls.address
            AND calls.target LIKE 'module.%'
    GROUP BY
        reads.repo, reads.module_dir, reads.address, reads.target_repetition_id,
        sources.kind, sources.name, sources.elements, sources.origin_path, sources.origin_line
),

read_lists AS (
    SELECT * FROM lists
    QUALIFY is_named = bool_or(is_named) OVER (PARTITION BY repo, module_dir, address, target_repetition_id)
)

SELECT
    repo,
    module_dir,
    address,
    target_repetition_id
FROM read_lists
GROUP BY repo, module_dir, address, target_repetition_id
HAVING bool_and(kind = 'literal' AND elements IS NOT NULL AND name NOT LIKE 'var.%') AND sum(elements) <= 1
