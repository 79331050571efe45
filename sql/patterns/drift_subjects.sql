-- One row per repetition that a shifted position can harm, with what its source alone says.
-- A list passed to a third-party module counts as one, with is_call.
WITH shifted_sources AS (
    SELECT * FROM positional_sources
    UNION ALL
    SELECT * FROM positional_values
),

drivers AS (
    SELECT
        repetition_id,
        bool_or(kind <> 'block') AS has_list,
        bool_or(kind = 'block') AS has_block
    FROM repetition_sources
    WHERE role = 'driver'
    GROUP BY repetition_id
),

filtered AS (
    -- The blocks whose instances it counts only after another list has had a say.
    SELECT
        repetition_id,
        list(name) FILTER (WHERE role = 'driver' AND kind = 'block') AS blocks
    FROM repetition_sources
    GROUP BY repetition_id
    HAVING bool_or(role = 'filter')
),

led_by_pools AS (
    SELECT leaders.repetition_id
    FROM leader_facts AS leaders
    LEFT JOIN repetition_facts AS leader ON leaders.leader_id = leader.repetition_id
    GROUP BY leaders.repetition_id
    HAVING bool_and(leader.is_spread IS TRUE)
),

shared AS (
    SELECT DISTINCT
        target_repo AS repo,
        target_dir AS module_dir
    FROM module_calls
    WHERE target_repo <> module_calls.repo
),

carried AS (
    -- The likeliest list that comes by way of each block that it reads.
    SELECT
        repetition_id,
        leader_id,
        min(preference) AS preference
    FROM (
        SELECT
            repetition_id,
            preference,
            unnest(leader_ids) AS leader_id
        FROM ranked_collections
    ) AS lists
    GROUP BY repetition_id, leader_id
),

uses AS (
    SELECT
        sources.*,
        top_argument(sources.argument) AS top,
        coalesce(top IN ('provisioner', 'connection'), FALSE) AS in_provisioner,
        facts.is_placed_round_robin,
        -- A key that only falls back on a position changes if named elements are mixed in, and else may stay.
        variations.preferred_field IS NOT NULL AS may_change_keys,
        (variations.changes_keys AND sources.role = 'key' AND NOT may_change_keys) IS TRUE AS changes_keys,
        list_contains(words(variations.naming_arguments), sources.argument) IS TRUE AS is_naming,
        (sources.name = rekeying.matched_leader) IS TRUE AS is_matched,
        -- No two instances can share an address or a name, so such a list never comes round again.
        regexp_matches(sources.argument, '(^|[._])(ips?|address(es)?|cidr_block|dest_range)$|^name$') IS TRUE
            AS is_exclusive,
        nullif(regexp_extract(sources.argument, '(^|\.)((private|network|fixed)_ip(s|_v4|_address)?)$', 2), '') AS own_address,
        -- Two instances of one document would be the same object.
        regexp_matches(sources.argument, '(^|_)(body|manifest)$') IS TRUE AS is_document,
        list_contains(words(rekeying.ignored_arguments), top) IS TRUE AS is_ignored,
        list_contains(words(rekeying.id_arguments), sources.argument) IS TRUE AS is_id,
        rekeying.is_replaced,
        -- A switch of the block may settle what the catalogue leaves open.
        if(arguments.on_change = 'conditional' AND list_contains(words(rekeying.updated_arguments), top), 'update', arguments.on_change)
            AS on_change
    FROM shifted_sources AS sources
    INNER JOIN repetition_facts AS facts ON sources.repetition_id = facts.repetition_id
    LEFT JOIN rekeying_facts AS rekeying ON sources.repetition_id = rekeying.repetition_id
    LEFT JOIN variation_facts AS variations ON sources.repetition_id = variations.repetition_id
    LEFT JOIN provider_arguments AS arguments
        ON facts.type = arguments.type AND top_argument(sources.argument) = arguments.argument
),

changes AS (
    SELECT
        uses.repetition_id,
        CASE
            WHEN bool_or(uses.on_change = 'replace' AND NOT (uses.is_ignored OR uses.is_naming)) THEN 'replace'
            WHEN bool_or(uses.is_replaced OR uses.changes_keys) THEN 'replace'
            -- A block with no arguments to shift changes only with its keys.
            WHEN bool_or(uses.may_change_keys) THEN if(count(uses.top) = 0, 'replace', 'unknown')
            WHEN bool_and(uses.is_ignored) FILTER (WHERE uses.top IS NOT NULL) THEN 'ignored'
            WHEN bool_and(uses.in_provisioner) FILTER (WHERE uses.top IS NOT NULL) THEN 'provision'
            WHEN bool_and(uses.is_ignored OR coalesce(uses.on_change = 'update', uses.in_provisioner))
                FILTER (WHERE uses.top IS NOT NULL) THEN 'update'
            ELSE 'unknown'
        END AS on_change
    FROM uses
    GROUP BY uses.repetition_id
),

shifted AS (
    SELECT
        uses.repetition_id,
        list(DISTINCT uses.top ORDER BY uses.top) FILTER (WHERE uses.top IS NOT NULL) AS arguments,
        if(
            -- Beside what it ignores, it reads only IDs that an update leaves as they are.
            bool_or(uses.is_ignored) AND bool_and(
                (uses.is_ignored OR (uses.is_id AND leader.on_change = 'update')) IS TRUE
                AND (uses.is_replaced OR uses.changes_keys OR uses.may_change_keys) IS NOT TRUE
            ),
            'ignored', any_value(changes.on_change)
        ) AS on_change,
        -- Servers placed round-robin in the subnets of a block do not follow it.
        bool_and(uses.kind = 'block' AND NOT uses.is_placed_round_robin) AS only_follows,
        bool_and(uses.kind = 'outside' OR uses.how = 'paired') AS is_inferred,
        bool_or(uses.role = 'key') AS has_position_in_key,
        bool_or(uses.how = 'wrapped' AND NOT (uses.is_exclusive OR uses.is_document OR uses.in_provisioner)) AS wraps,
        -- Reading another block with element() does not make its own lists come round.
        wraps AND (bool_or(uses.how = 'wrapped') FILTER (WHERE uses.kind <> 'block')) IS NOT FALSE AS cycles,
        bool_or(uses.is_exclusive AND uses.kind <> 'block') AS names_instances,
        min(uses.own_address) FILTER (WHERE uses.kind <> 'block' AND NOT uses.is_ignored) AS own_address,
        bool_or(drivers.repetition_id IS NOT NULL) AS is_sized_by_list,
        bool_or(drivers.has_list) IS TRUE AS has_own_list,
        bool_or(drivers.has_block) IS TRUE AS is_sized_by_block,
        first(
            {
                'address': uses.name,
                'is_audited': uses.origin_repo IN (SELECT repos.repo FROM repos),
                'repetition_id': uses.origin_repetition_id,
                'place': uses.origin_path || ':' || uses.origin_line
            }
            -- A leader that is only updated keeps its IDs, so a shift comes through another.
            ORDER BY
                leader.on_change IS NOT DISTINCT FROM 'update', uses.is_matched DESC, uses.in_example,
                carried.preference, uses.origin_path, uses.origin_line
        ) FILTER (WHERE uses.kind = 'block') AS followed
    FROM uses
    INNER JOIN changes ON uses.repetition_id = changes.repetition_id
    LEFT JOIN changes AS leader ON uses.origin_repetition_id = leader.repetition_id
    LEFT JOIN carried ON uses.repetition_id = carried.repetition_id AND uses.origin_repetition_id = carried.leader_id
    LEFT JOIN drivers ON uses.repetition_id = drivers.repetition_id
    GROUP BY uses.repetition_id
)

SELECT
    repeated.* REPLACE (
        (repeated.is_spread OR (shifted.only_follows AND led_by_pools.repetition_id IS NOT NULL))
        AND rekeying.joined_pools IS NULL AS is_spread
    ),
    shifted.* EXCLUDE (repetition_id),
    rekeying.* EXCLUDE (repo, repetition_id, is_switched, is_off_in_calls, is_replaced),
    -- What a caller in another repository passes was not traced.
    rekeying.is_switched AND shared.module_dir IS NULL AS is_switched,
    rekeying.is_off_in_calls AND shared.module_dir IS NULL AS is_off_in_calls,
    coalesce(keys.is_validation, FALSE) AS is_validation,
    -- A secret or a file whose content each element gives is written again, and so is not lost.
    types.holds = 'data' AND list_has_any(shifted.arguments, ['value', 'content', 'secret_data', 'secret_string'])
        AS writes_data,
    -- A record that only validates a certificate serves nobody.
    if(keys.is_validation OR writes_data, NULL, types.holds) AS holds,
    list_contains(filtered.blocks, shifted.followed['address']) IS TRUE AS is_filtered,
    FALSE AS is_call
FROM classified_repetitions AS repeated
INNER JOIN shifted ON repeated.repetition_id = shifted.repetition_id
LEFT JOIN rekeying_facts AS rekeying ON repeated.repetition_id = rekeying.repetition_id
LEFT JOIN shared ON repeated.repo = shared.repo AND repeated.module_dir = shared.module_dir
LEFT JOIN filtered ON repeated.repetition_id = filtered.repetition_id
LEFT JOIN led_by_pools ON repeated.repetition_id = led_by_pools.repetition_id
LEFT JOIN key_facts AS keys ON repeated.repetition_id = keys.repetition_id
LEFT JOIN provider_types AS types ON repeated.type = types.type
WHERE repeated.has_state
UNION ALL BY NAME
SELECT
    *,
    TRUE AS is_call
FROM passed_lists
