-- One row per explanation in drift_effects, with how to key the block and how to pin a pool.
WITH pools AS (
    -- The pool that reads the list itself, which is where a follower's assignment is pinned.
    SELECT
        leaders.repetition_id,
        first(pool.address ORDER BY pool.path, pool.line) AS address,
        first(pool.wraps ORDER BY pool.path, pool.line) AS wraps,
        -- A pool that is placed in another's subnets changes only because those do.
        first(pool.address ORDER BY pool.followed IS NOT NULL, pool.path, pool.line) AS pinned
    FROM leader_facts AS leaders
    INNER JOIN drift_subjects AS pool ON leaders.leader_id = pool.repetition_id
    WHERE pool.is_spread AND NOT pool.only_follows
    GROUP BY leaders.repetition_id
),

parts AS (
    SELECT
        effects.*,
        keys,
        tied.link,
        (NOT top.is_unedited) IS TRUE AS is_head_rekeyed,
        -- A count of another block's instances follows it, even if what it reads there never shifts.
        coalesce(
            effects.matched_leader, list_filter(words(effects.indexed_blocks), LAMBDA other: other = effects.listed)[1]
        ) AS matched,
        (leader.repo = effects.repo AND leader.module_dir = effects.module_dir) IS TRUE AS follows_within_module,
        -- The block to take keys from is one that it reads, however long the chain above that is.
        coalesce(
            matched,
            if(
                heads.head_address IS NOT NULL AND follows_within_module AND leader.block_kind <> 'data',
                effects.followed['address'],
                heads.head_address
            )
        ) AS head,
        list_contains(words(effects.single_list_arguments), keys.argument) IS TRUE AS is_key_of_one_list,
        -- An element of a parallel list is not at hand in a for_each over the counted one.
        (
            keys.is_on_paper AND list_contains(words(effects.numbered_arguments), keys.argument)
            AND (
                matched = effects.listed OR NOT list_contains(tied.own_arguments, keys.argument)
                OR (effects.listed IS NOT NULL AND is_key_of_one_list)
            )
        ) IS TRUE AS is_key_elsewhere,
        coalesce(pools.address, heads.head_address, effects.followed['address']) AS pool,
        coalesce(pools.pinned, pool) AS pinned,
        effects.followed IS NULL AND regexp_matches(effects.edited['name'], '^data\.\w+_zones\.') AS is_listed_by_cloud,
        coalesce(pools.wraps, TRUE) AS pool_wraps,
        coalesce(placement.is_spread, FALSE) AS is_placed_in_pool,
        if(contains(effects.gate, '?'), '(' || effects.gate || ')', effects.gate) AS test,
        CASE if(effects.gate_kind = 'other' AND effects.expression LIKE '%?%?%', 'nested', effects.gate_kind)
            WHEN 'on_off' THEN concat(
                ' Keep the condition of the count',
                if(regexp_full_match(test, '![\w.-]+'), ': no instances if ' || test[2:], ': no instances unless ' || test),
                '.'
            )
            WHEN 'single' THEN ' Keep the condition: where ' || coalesce(test, 'it says so')
                || ', filter that down to the one key that stands for today''s index 0.'
            WHEN 'nested' THEN ' Keep every condition of the count, so that the same instances are made.'
            WHEN 'other' THEN concat(' Keep the condition of the count', ', ' || test, '.')
        END AS keep_gate,
        CASE WHEN effects.construct = 'count'
            AND (NOT effects.is_sized_by_list OR effects.is_capped OR contains(effects.expression, 'min('))
            THEN ' Leave out any elements that the count does not reach.'
        END AS keep_size,
        list_filter(
            words(effects.numbered_arguments),
            LAMBDA name: NOT (effects.only_follows AND list_contains(effects.arguments, name))
            -- The ID of another block's instance is selected by key, and never stored.
            AND (tied.link IS NOT NULL AND list_contains(tied.own_arguments, name) AND ends_with(name, '_id')) IS NOT TRUE
        ) AS numbered,
        ' The index also decides ' || nullif(full_listing(numbered), '')
        || ': store what each instance has today with its key, and read that.' AS keep_values,
        -- Where the key is the element, the argument that it sets needs no second value.
        CASE
            WHEN is_key_elsewhere OR NOT coalesce(list_contains(numbered, keys.argument), FALSE) THEN keep_values
            ELSE concat(
                ' The index also decides '
                || nullif(full_listing(list_filter(numbered, LAMBDA name: name <> keys.argument)), '')
                || ': store what each instance has today with its key, and read that.',
                if(is_key_of_one_list, NULL, ' Keep what else the index adds to ' || keys.argument || ' as it is today.')
            )
        END AS keep_other_values,
        CASE WHEN keys.is_as_read AND len(keys.fields) <= 1 AND NOT is_key_elsewhere THEN
            '{ for item in ' || effects.listed || ' : ' || concat('item', '.' || keys.fields[1]) || ' => item }'
        END AS keyed,
        CASE
            WHEN effects.gate_kind IS NULL THEN keyed
            WHEN effects.gate_kind <> 'on_off' THEN NULL
            -- A conditional refuses objects of unlike types, and a filter refuses a null list.
            WHEN len(keys.fields) = 1 AND NOT (contains(test, effects.listed) AND regexp_matches(test, '\b(try|can)\('))
                AND NOT contains(replace(test, 'length(' || effects.listed || ')', ''), effects.listed)
                THEN keyed[:-2] || 'if ' || test || ' }'
            ELSE test || ' ? ' || keyed || ' : {}'
        END AS own_for_each,
        CASE WHEN matched IS NOT NULL THEN
            CASE
                WHEN effects.gate_kind IS NULL THEN head
                WHEN effects.gate_kind = 'on_off'
                    THEN '{ for key, item in ' || head || ' : key => item if ' || test || ' }'
            END
        END AS following_for_each
    FROM drift_effects AS effects
    LEFT JOIN chain_heads AS heads ON effects.repetition_id = heads.repetition_id
    LEFT JOIN drift_effects AS top ON heads.head_id = top.repetition_id
    LEFT JOIN natural_keys AS keys ON effects.repetition_id = keys.repetition_id
    LEFT JOIN drift_arguments AS tied ON effects.repetition_id = tied.repetition_id
    LEFT JOIN pools ON effects.repetition_id = pools.repetition_id
    LEFT JOIN drift_subjects AS placement ON effects.followed['repetition_id'] = placement.repetition_id
    LEFT JOIN repetition_facts AS leader ON effects.followed['repetition_id'] = leader.repetition_id
    WHERE NOT effects.is_call
)

SELECT
    repetition_id,
    pool,
    pool_wraps,
    CASE
        WHEN only_follows THEN 'Pin the assignment in ' || pinned || '; nothing needs to change here.'
        WHEN is_placed_in_pool AND (link IS NULL OR link['address'] = matched_leader)
            THEN 'Pin the assignment in ' || followed.address || '. For each list that is read here too, write'
                || ' out which value each index has today, in a map from index to value, and read from that.'
        WHEN is_placed_in_pool
            THEN 'Pin the assignment in ' || followed.address || '. Before you change its count, also write'
                || ' out here which of its instances each index has today, in a map, and read from that.'
        WHEN followed.is_audited
            THEN 'Give ' || followed.address || ' stable keys first. Then pin the assignment here: write'
                || ' out which key each index has today, in a map from index to key, and read from that.'
        ELSE if(names_instances, 'Pin', 'The instances have no natural key, so pin')
            || ' the assignment: write out which value each index has today, in a map from index to value, and read from that.'
    END AS pinning,
    CASE
        WHEN joined_pools IS NOT NULL
            THEN 'Split this into one block for each of ' || listing(words(joined_pools))
                || ', counted as that one is, and add a moved block for each instance.'
        WHEN is_validation
            THEN concat(
                'Use for_each over the certificate''s domain_validation_options, keyed by ', keys.fields[1],
                ', which is known at plan time. Filter on it to leave out the domains that other blocks',
                ' validate, and add a moved block for each instance.', keep_gate
            )
        WHEN is_unedited AND NOT is_head_rekeyed
            THEN 'No list in the configuration decides this, and its elements may be unknown at plan time,'
                || ' so keep the count. Waive the finding if the list never changes.'
        WHEN only_follows AND followed.address LIKE 'data.%' AND edited.kind = 'outside'
            AND regexp_matches(edited.name, '^[a-z0-9]+_[\w-]+\.[\w-]+\.')
            THEN concat(
                'The elements of ', edited.name, ' are known only after apply, so they cannot be keys. Key ',
                followed.address, ' by names that are written in the configuration, and have it find each',
                ' by a filter. Then use for_each over it here, with a moved block for each instance.', keep_gate
            )
        WHEN listed_map IS NOT NULL AND NOT only_follows AND coalesce(keys.is_on_paper OR keys.is_map_key, FALSE)
            THEN concat(
                'Use for_each keyed by the map''s keys, which is for_each = ', listed_map,
                ', and add a moved block for each instance.', keep_gate, keep_values, keep_size
            )
        WHEN head IS NOT NULL
            AND (
                keys.repetition_id IS NULL
                OR (matched IS NOT NULL AND (is_key_elsewhere OR NOT keys.identifies))
                OR (link IS NOT NULL AND keys.is_on_paper AND (keys.unusable_because IS NOT NULL OR NOT keys.identifies))
            )
            THEN concat(
                'Give ', head, ' stable keys first, then ',
                coalesce(
                    'use for_each = ' || following_for_each || ' here',
                    if(
                        matched IS NOT NULL,
                        'use for_each over its instances here',
                        'key these by name too and select from ' || head || ' by key'
                    )
                ),
                ', with a moved block for each instance.',
                if(following_for_each IS NULL, keep_gate, NULL), keep_values,
                if(has_own_list AND NOT only_follows, ' Look up the element of ' || listed || ' by that key too.', NULL),
                ' Give ' || listing(list_filter(words(indexed_blocks), LAMBDA other: other <> head))
                || ' the same keys, and select by key.'
            )
        WHEN keys.repetition_id IS NULL AND followed.is_audited
            THEN concat(
                'Give ', followed.address, ' (', followed.place, ') stable keys first',
                if(follows_within_module, '', ', and pass its instances on as a map'),
                '. Then use for_each over that here, with a moved block for each instance.',
                keep_gate, keep_values
            )
        WHEN keys.repetition_id IS NULL AND followed IS NOT NULL
            THEN concat(
                'A third-party module makes ', followed.address, ' by position, so new keys here would not',
                ' help. Only append to ', coalesce(edited.name, 'its list'),
                ', and check any other edit with tfaudit diff.'
            )
        WHEN is_product AND keys.is_on_paper AND len(keys.fields) = 0
            THEN concat(
                'An element may occur several times in this product, so it is no key. Use for_each over a map',
                ' whose keys name a choice from each loop, and add a moved block for each instance.',
                keep_gate, keep_other_values,
                ' Give ' || listing(words(indexed_blocks)) || ' stable keys too, and select by key.'
            )
        WHEN keys.repetition_id IS NULL OR (keys.is_on_paper AND keys.may_repeat AND (keys.is_setting OR NOT has_own_list))
            -- Rules that each have a group of their own may well share a port.
            OR (keys.is_on_paper AND indexed_blocks IS NOT NULL AND keys.argument IN ('from_port', 'to_port'))
            THEN concat(
                if(is_listed_by_cloud, 'Write out what ' || edited.name || ' gives today, and stop reading it. ', NULL),
                'Key the instances by a name that is written in the configuration: use for_each over a map',
                ' from name to what each has today, and add a moved block for each instance.', keep_gate,
                ' Give ' || coalesce(listing(words(indexed_blocks)), if(construct = 'for_each', head, NULL))
                || ' the same keys, and select by key.'
            )
        WHEN keys.unusable_because = 'is sensitive' AND edited.name LIKE 'data.%'
            THEN concat(
                'The list is sensitive, so for_each refuses it. If its elements are no secret, pass it through',
                ' nonsensitive(), use for_each keyed by the element', '''s ' || keys.fields[1],
                ', and add a moved block for each instance.', keep_gate, keep_values,
                ' If they are secret, only append to the list.'
            )
        WHEN keys.unusable_because IS NOT NULL
            THEN concat(
                'Do not use the element', '''s ' || keys.fields[1], ' as a key: it ',
                keys.unusable_because, '. Make the collection a map whose keys are names written in',
                ' the configuration, use for_each over that, and add a moved block for each instance.',
                keep_gate, keep_other_values
            )
        ELSE concat(
            if(keys.is_added, 'Write a name for each element in the configuration, use', 'Use'),
            ' for_each keyed by ',
            CASE
                WHEN keys.is_map_key THEN 'the map''s keys,'
                WHEN keys.is_added THEN 'that name,'
                WHEN is_key_elsewhere THEN 'the element of ' || edited.name || ','
                WHEN len(keys.fields) > 1
                    THEN 'the element''s ' || full_listing(keys.fields) || ' together,'
                ELSE concat(
                    'the element', '''s ' || keys.fields[1],
                    if(keys.fields[1] = keys.argument, '', ', which sets ' || keys.argument),
                    if(keys.may_repeat, ', if that is unique,', ',')
                )
            END,
            ' and add a moved block for each instance.',
            ' Here that is for_each = ' || own_for_each || '.',
            if(own_for_each IS NULL, keep_gate, NULL), keep_other_values,
            keep_size,
            coalesce(
                ' Give ' || coalesce(listing(words(indexed_blocks)), matched) || ' the same keys, and select by key.',
                ' Give ' || head || ' stable keys too, and select by key.'
            )
        )
    END || if(starts_with(expression, '"${'), ' This needs Terraform 0.12.6 or later.', '') AS rekeying
FROM parts
