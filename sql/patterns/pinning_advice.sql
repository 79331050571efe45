-- One row per explanation in drift_effects, with the pool that decides it and how to pin that.
WITH unheeded AS (
    -- It reads other blocks only in arguments that ignore_changes covers, so they do not move it.
    SELECT effects.repetition_id
    FROM drift_effects AS effects
    INNER JOIN positional_sources AS sources ON effects.repetition_id = sources.repetition_id
    WHERE sources.kind = 'block'
    GROUP BY effects.repetition_id
    HAVING bool_and(list_contains(effects.hidden_arguments, top_argument(sources.argument)) IS TRUE)
),

heeded AS (
    SELECT
        effects.* REPLACE (
            if(unheeded.repetition_id IS NULL, effects.followed, NULL) AS followed,
            list_filter(effects.arguments, LAMBDA argument: NOT list_contains(effects.hidden_arguments, argument)) AS arguments
        )
    FROM drift_effects AS effects
    LEFT JOIN unheeded ON effects.repetition_id = unheeded.repetition_id
),

deferring AS (
    -- It reads no list, and only its own instance of a block that is to be pinned, so it needs no pin itself.
    SELECT
        effects.repetition_id,
        remedies.listing_blocks
    FROM heeded AS effects
    INNER JOIN drift_remedies AS remedies ON effects.repetition_id = remedies.repetition_id
    INNER JOIN drift_remedies AS leader ON effects.followed['repetition_id'] = leader.repetition_id
    INNER JOIN drift_arguments AS tied ON effects.repetition_id = tied.repetition_id
    WHERE NOT remedies.reads_list AND leader.remedy = 'pin' AND tied.link['address'] = effects.matched_leader
),

pools AS (
    -- The pool that reads the list itself.
    SELECT
        leaders.repetition_id,
        first(pool.address ORDER BY pool.path, pool.line) AS address,
        first(pool.cycles AND deferring.repetition_id IS NULL ORDER BY pool.path, pool.line) AS wraps
    FROM leader_facts AS leaders
    INNER JOIN drift_subjects AS pool ON leaders.leader_id = pool.repetition_id
    INNER JOIN drift_subjects AS follower ON leaders.repetition_id = follower.repetition_id
    LEFT JOIN leader_facts AS above
        ON follower.followed['repetition_id'] = above.repetition_id AND leaders.leader_id = above.leader_id
    LEFT JOIN deferring ON pool.repetition_id = deferring.repetition_id
    WHERE pool.is_spread AND NOT pool.only_follows
        -- Of several chains, the one that the finding says it follows.
        AND (leaders.leader_id = follower.followed['repetition_id'] OR above.leader_id IS NOT NULL)
    GROUP BY leaders.repetition_id
),

placed AS (
    -- A pool that is only placed in other pools, such as subnets, changes only because those do.
    SELECT sources.repetition_id
    FROM positional_sources AS sources
    LEFT JOIN drift_subjects AS place ON sources.origin_repetition_id = place.repetition_id
    GROUP BY sources.repetition_id
    HAVING bool_and(place.is_spread IS TRUE)
),

moving AS (
    -- A leader that is only updated keeps its IDs, so what is above it seldom moves a follower.
    SELECT
        sources.repetition_id,
        unnest([leader.repetition_id, above.leader_id]) AS leader_id
    FROM positional_sources AS sources
    INNER JOIN drift_subjects AS follower ON sources.repetition_id = follower.repetition_id
    INNER JOIN drift_subjects AS leader ON sources.origin_repetition_id = leader.repetition_id
    LEFT JOIN leader_facts AS above ON leader.repetition_id = above.repetition_id
    WHERE leader.on_change <> 'update' OR leader.repetition_id = follower.followed['repetition_id']
),

pins AS (
    -- Every pool that moves a follower has to be pinned. One that is only updated seldom does.
    SELECT
        leaders.repetition_id,
        list_sort(list_distinct(flatten(coalesce(
            list(coalesce(deferring.listing_blocks, [pool.address])) FILTER (WHERE pool.on_change <> 'update'),
            list(coalesce(deferring.listing_blocks, [pool.address]))
        )))) AS addresses
    FROM moving AS leaders
    INNER JOIN drift_subjects AS pool ON leaders.leader_id = pool.repetition_id
    LEFT JOIN deferring ON pool.repetition_id = deferring.repetition_id
    WHERE pool.is_spread AND NOT pool.only_follows AND pool.repetition_id NOT IN (SELECT placed.repetition_id FROM placed)
    GROUP BY leaders.repetition_id
),

shared AS (
    -- The calls that were not followed, and are passed a list over which this block or a leader is spread.
    SELECT
        chains.repetition_id,
        list(DISTINCT uses.target ORDER BY uses.target) AS lists,
        list(DISTINCT uses.address ORDER BY uses.address) AS calls
    FROM (
        SELECT repetition_id, leader_id FROM moving
        UNION
        SELECT repetition_id, repetition_id AS leader_id FROM drift_subjects
    ) AS chains
    INNER JOIN drift_subjects AS pool ON chains.leader_id = pool.repetition_id
    INNER JOIN positional_sources AS sources ON pool.repetition_id = sources.repetition_id
    INNER JOIN block_references AS uses
        ON pool.repo = uses.repo AND pool.module_dir = uses.module_dir
            AND uses.target = coalesce(nullif(split_part(sources.via, ' < ', 1), ''), sources.name)
    INNER JOIN module_calls AS called
        ON uses.repo = called.repo AND uses.module_dir = called.module_dir AND uses.address = called.address
    WHERE pool.is_spread AND called.target_dir IS NULL AND regexp_matches(uses.target, '^(var|local)\.')
    GROUP BY chains.repetition_id
),

tables AS (
    -- Every list that it reads is written beside the index, which never comes round: that is a pin.
    SELECT sources.repetition_id
    FROM positional_sources AS sources
    LEFT JOIN inline_lists ON sources.name = inline_lists.name AND sources.kind = 'literal'
    WHERE sources.kind <> 'block'
    GROUP BY sources.repetition_id
    HAVING bool_and((inline_lists.name IS NOT NULL AND sources.via = '' AND sources.how = 'index') IS TRUE)
),

uniform AS (
    -- The arguments for which every call writes a list of one element, so that all instances get the same.
    SELECT
        repetition_id,
        list(argument) AS arguments
    FROM (
        SELECT
            repetition_id,
            top_argument(argument) AS argument
        FROM positional_sources
        GROUP BY ALL
        HAVING bool_and(if(
            kind = 'input', via = name, kind = 'literal' AND elements = 1 AND name LIKE 'module.%' AND how = 'wrapped'
        ) IS TRUE)
        AND count(*) FILTER (WHERE kind = 'input') = 1
        AND bool_or(kind = 'literal' AND NOT in_example)
        AND count(*) = count(DISTINCT name || ' ' || origin_path)
    ) AS single
    GROUP BY repetition_id
),

parts AS (
    SELECT
        effects.*,
        tied.link,
        further.namesake,
        list_filter(effects.arguments, LAMBDA argument: list_contains(uniform.arguments, argument) IS NOT TRUE) AS assigned,
        ' Also pin any such assignment from ' || nullif(full_listing(shared.lists), '') || ' in ' || full_listing(shared.calls)
        || ', whose code was not read.' AS pin_calls,
        full_listing(words(counts.suppliers)) AS suppliers,
        -- Servers that are only placed are interchangeable; other instances may each stand for an element.
        effects.names_instances OR effects.has_own_range OR NOT regexp_matches(
            array_to_string(effects.arguments, ' '), 'zone|subnet|network_interface|ip_configuration|location|region'
        ) AS may_stand_for_elements,
        coalesce(pools.address, heads.head_address, effects.followed['address']) AS pool,
        coalesce(nullif(full_listing(coalesce(if(effects.is_spread, pins.addresses, NULL), remedies.listing_blocks)), ''), pool) AS pinned,
        effects.repetition_id IN (SELECT tables.repetition_id FROM tables) AS is_table,
        if(
            effects.followed['repetition_id'] IN (SELECT tables.repetition_id FROM tables) AND pinned = effects.followed['address'],
            'Follow the advice for ', 'Pin the assignment in '
        ) || pinned AS pin_above,
        remedies.reads_list,
        leader.remedy AS leader_remedy,
        coalesce(pools.wraps, TRUE) AS pool_wraps,
        coalesce(placement.is_spread, FALSE) AS is_placed_in_pool
    FROM heeded AS effects
    LEFT JOIN chain_heads AS heads ON effects.repetition_id = heads.repetition_id
    LEFT JOIN drift_arguments AS tied ON effects.repetition_id = tied.repetition_id
    LEFT JOIN count_facts AS counts ON effects.repetition_id = counts.repetition_id
    LEFT JOIN drift_remedies AS remedies ON effects.repetition_id = remedies.repetition_id
    LEFT JOIN drift_remedies AS leader ON effects.followed['repetition_id'] = leader.repetition_id
    LEFT JOIN further_collections AS further ON effects.repetition_id = further.repetition_id
    LEFT JOIN shared ON effects.repetition_id = shared.repetition_id
    LEFT JOIN uniform ON effects.repetition_id = uniform.repetition_id
    LEFT JOIN pins ON effects.repetition_id = pins.repetition_id
    LEFT JOIN pools ON effects.repetition_id = pools.repetition_id
    LEFT JOIN drift_subjects AS placement ON effects.followed['repetition_id'] = placement.repetition_id
    WHERE NOT effects.is_call
)

SELECT
    repetition_id,
    pool,
    pool_wraps,
    CASE
        WHEN only_follows OR NOT (reads_list OR is_spread) OR repetition_id IN (SELECT deferring.repetition_id FROM deferring)
            THEN pin_above || '; nothing needs to change here.'
        WHEN leader_remedy = 'pin' AND (NOT is_placed_in_pool OR link IS NULL OR link['address'] = matched_leader)
            THEN pin_above || if(
                is_table, '. In the list that is written here, change an entry in place, and add or remove only the last.',
                '. For each list that is read here too, write out which value each index has today, in a map from index to value, and read from that.'
            )
        WHEN is_placed_in_pool
            THEN 'Pin the assignment in ' || pinned || '. Before you change its count, also write'
                || ' out here which of its instances each index has today, in a map, and read from that.'
        WHEN followed.is_audited AND leader_remedy <> 'rekey'
            THEN 'Follow the advice for ' || followed.address || '; a pin here would not help.'
        WHEN followed.is_audited
            THEN 'Give ' || followed.address || ' stable keys first. Then pin the assignment here: write'
                || ' out which key each index has today, in a map from index to key, and read from that.'
        WHEN suppliers <> ''
            THEN concat(
                'Pin the assignment without copying values from ', suppliers, ': write out which of its elements each',
                ' index has today. No pin outlasts an edit that replaces those, so only append to the lists that it is given.'
            )
        WHEN is_table
            THEN 'Each index already has its own entry in the list that is written here. Change an entry in place,'
                || ' and add or remove only the last, together with the count.'
        ELSE concat(
            'Pin the assignment: write out which value each index has today, in a map from index to value, and read from that.',
            if(len(arguments) > 1, ' Do so for ' || nullif(full_listing(assigned), '') || '.', NULL),
            if(edited['kind'] = 'input', ' If callers pass the list, have each pass such a map.', NULL),
            if(edited['name'] LIKE 'data.%', ' If this code serves several regions or accounts, take that map as an input.', NULL),
            if(
                may_stand_for_elements,
                ' Only the last instance can then be removed. If each stands for one element, use for_each over a map'
                || ' whose keys are written names instead, and add a moved block for each instance.',
                NULL
            ),
            ' No pin stops that module from replacing what it returns, so then only append to the list passed as '
            || namesake || '.'
        )
    END || coalesce(pin_calls, '') AS pinning
FROM parts
