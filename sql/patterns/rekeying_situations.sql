-- One row per explanation in drift_effects, with the situation that decides how to key the block.
WITH parts AS (
    SELECT
        effects.*,
        keys,
        tied.link,
        tied.own_arguments,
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
        effects.followed IS NULL AND regexp_matches(effects.edited['name'], '^data\.\w+_zones\.') AS is_listed_by_cloud
    FROM drift_effects AS effects
    LEFT JOIN chain_heads AS heads ON effects.repetition_id = heads.repetition_id
    LEFT JOIN drift_effects AS top ON heads.head_id = top.repetition_id
    LEFT JOIN natural_keys AS keys ON effects.repetition_id = keys.repetition_id
    LEFT JOIN drift_arguments AS tied ON effects.repetition_id = tied.repetition_id
    LEFT JOIN repetition_facts AS leader ON effects.followed['repetition_id'] = leader.repetition_id
    WHERE NOT effects.is_call
)

SELECT
    *,
    CASE
        WHEN joined_pools IS NOT NULL
            THEN 'joined_pools'
        WHEN is_validation
            THEN 'validation'
        WHEN is_unedited AND NOT is_head_rekeyed
            THEN 'unedited'
        WHEN only_follows AND followed.address LIKE 'data.%' AND edited.kind = 'outside'
            AND regexp_matches(edited.name, '^[a-z0-9]+_[\w-]+\.[\w-]+\.')
            THEN 'after_apply_lookup'
        WHEN listed_map IS NOT NULL AND NOT only_follows AND coalesce(keys.is_on_paper OR keys.is_map_key, FALSE)
            THEN 'map'
        WHEN head IS NOT NULL
            AND (
                keys.repetition_id IS NULL
                OR (matched IS NOT NULL AND (is_key_elsewhere OR NOT keys.identifies))
                OR (link IS NOT NULL AND keys.is_on_paper AND (keys.unusable_because IS NOT NULL OR NOT keys.identifies))
            )
            THEN 'follower'
        WHEN keys.repetition_id IS NULL AND followed.is_audited
            THEN 'follower_of_module'
        WHEN keys.repetition_id IS NULL AND followed IS NOT NULL
            THEN 'third_party'
        WHEN is_product AND keys.is_on_paper AND len(keys.fields) = 0
            THEN 'product'
        WHEN keys.repetition_id IS NULL OR (keys.is_on_paper AND keys.may_repeat AND (keys.is_setting OR NOT has_own_list))
            -- Rules that each have a group of their own may well share a port.
            OR (keys.is_on_paper AND indexed_blocks IS NOT NULL AND keys.argument IN ('from_port', 'to_port'))
            THEN 'unnamed'
        WHEN keys.unusable_because = 'is sensitive' AND edited.name LIKE 'data.%'
            THEN 'sensitive_data'
        WHEN keys.unusable_because IS NOT NULL
            THEN 'unusable'
        ELSE 'element'
    END AS situation
FROM parts
