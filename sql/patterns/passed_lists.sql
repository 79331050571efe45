-- One row per list that a call passes to a third-party module, where a position in it matters.
-- It has the columns of a repetition that the drift rules need, and stands at the module block.
WITH uses AS (
    SELECT
        shifts.*,
        arguments.on_change,
        types.holds,
        coalesce(shifts.root || '/' IN (SELECT example_paths.path FROM example_paths), FALSE) AS in_example
    FROM call_shift_facts AS shifts
    LEFT JOIN provider_arguments AS arguments
        ON shifts.type = arguments.type AND top_argument(shifts.argument) = arguments.argument
    LEFT JOIN provider_types AS types ON shifts.type = types.type
    -- What an example switches on says nothing of a call that real code makes too.
    QUALIFY in_example = bool_and(in_example) OVER (PARTITION BY shifts.repetition_id)
),

inner_blocks AS (
    SELECT
        repetition_id,
        list(block ORDER BY follows, replaces DESC, block) AS blocks
    FROM (
        SELECT
            repetition_id,
            block,
            bool_and(follows) AS follows,
            coalesce(bool_or(on_change = 'replace'), FALSE) AS replaces
        FROM uses
        WHERE block IS NOT NULL
        GROUP BY repetition_id, block
    ) AS once
    GROUP BY repetition_id
),

lists AS (
    SELECT
        repetition_id,
        call_repo AS repo,
        module_dir,
        address,
        name AS discriminator,
        construct,
        if(position_decides = 'identity', 'positional', 'keyed') AS pattern,
        list(DISTINCT input ORDER BY input) AS inputs,
        list(DISTINCT top_argument(argument)) FILTER (WHERE argument IS NOT NULL) AS arguments,
        bool_or(is_keyed_by_caller) AS is_keyed_by_caller,
        coalesce(bool_and(is_spread), FALSE) AS is_spread,
        min(keyed_input) FILTER (WHERE NOT follows) AS keyed_input,
        if(bool_or(on_change = 'replace'), max(holds) FILTER (WHERE on_change = 'replace'), max(holds))
            AS holds,
        CASE
            -- A follower is replaced only if what it reads changes, which an update may not do.
            WHEN bool_or(on_change = 'replace' AND NOT follows) THEN 'replace'
            WHEN bool_and(follows) AND bool_or(on_change = 'replace') THEN 'replace'
            WHEN bool_and(coalesce(on_change = 'update', FALSE)) FILTER (WHERE argument IS NOT NULL) THEN 'update'
            ELSE 'unknown'
        END AS on_change
    FROM uses
    GROUP BY repetition_id, call_repo, module_dir, address, name, construct, position_decides
),

inferences AS (
    SELECT
        repetition_id,
        bool_and(kind = 'outside') AS is_outside,
        bool_and(kind = 'outside' OR how = 'paired') AS is_inferred
    FROM repetition_sources
    GROUP BY repetition_id
)

SELECT
    lists.*,
    calls.path,
    calls.line,
    calls.unresolved_reason AS unfollowed_because,
    inner_blocks.blocks,
    inferences.is_outside,
    inferences.is_inferred
FROM lists
INNER JOIN call_sites AS calls
    ON lists.repo = calls.repo AND lists.module_dir = calls.module_dir AND lists.address = calls.address
LEFT JOIN inner_blocks ON lists.repetition_id = inner_blocks.repetition_id
LEFT JOIN inferences ON lists.repetition_id = inferences.repetition_id
