-- A read of an id that only copies a configured argument, which unlike it is known at plan time.
-- Those that make no key unknown are reported once for a module, on the first of them.
WITH keys_made_unknown AS (
    SELECT
        faults.repo,
        faults.upstream_dir,
        faults.upstream,
        repeated.module_dir,
        repeated.address,
        list(refs.target) AS named_values
    FROM key_faults AS faults
    INNER JOIN repetition_facts AS repeated ON faults.repetition_id = repeated.repetition_id
    LEFT JOIN block_references AS refs
        ON repeated.repo = refs.repo
            AND repeated.module_dir = refs.module_dir
            AND repeated.address = refs.address
            AND repeated.construct = refs.argument
    WHERE faults.kind = 'after_apply' AND faults.subject = 'id'
    GROUP BY ALL
),

copies AS (
    SELECT
        reads.repo,
        reads.module_dir,
        reads.path,
        reads.line,
        reads.address,
        reads.target,
        reads.id_copies,
        reads.caveat,
        min(keys.address) AS broken_block
    FROM id_reads AS reads
    LEFT JOIN keys_made_unknown AS keys
        ON reads.repo = keys.repo
            AND reads.module_dir = keys.module_dir
            AND reads.target_dir = keys.upstream_dir
            AND reads.target = keys.upstream
            AND (
                (reads.address = keys.address AND list_contains(keys.named_values, reads.target))
                OR (reads.address LIKE 'local.%' AND list_contains(keys.named_values, reads.address))
            )
    -- Where the provider makes up the argument, it is no better known than the id.
    WHERE
        list_contains(words(reads.target_arguments), reads.id_copies)
        AND reads.target_repo = reads.repo
        AND reads.target_dir = reads.module_dir
    GROUP BY ALL
),

tallied AS (
    SELECT
        *,
        count(*) OVER harmless - 1 AS others,
        broken_block IS NULL AND row_number() OVER (harmless ORDER BY path, line, address, target) > 1 AS is_summarised
    FROM copies
    WINDOW harmless AS (PARTITION BY repo, module_dir, broken_block IS NULL)
)

SELECT
    repo,
    module_dir,
    path,
    line,
    address,
    target AS discriminator,
    target || '.id' AS expression,
    if(broken_block IS NULL, 'info', 'medium') AS severity,
    if(caveat IS NULL, 'high', 'low') AS confidence,
    concat(
        'The id of ', target, ' only repeats its ', id_copies, ', but is unknown until apply.',
        ' That keeps Terraform from planning the instances of ' || broken_block || '.',
        if(
            broken_block IS NULL AND others > 0 AND NOT is_summarised,
            ' The module has ' || counted(others, 'more such read') || '.', ''
        ),
        caveat
    ) AS message,
    concat('Read ', id_copies, ' instead of id.') AS advice,
    is_summarised
FROM tallied
