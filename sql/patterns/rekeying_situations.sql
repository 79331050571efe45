-- One row per explanation in drift_effects, with the situation that decides how to key the block.
-- Its head is the block to take keys from: one that it reads, however long the chain above that is.
WITH factors AS (
    SELECT
        counts.* EXCLUDE (repo) REPLACE (
            from_json(counts.counted_lists, '["VARCHAR"]') AS counted_lists,
            from_json(counts.multiplied_lists, '["VARCHAR"]') AS multiplied_lists,
            from_json(counts.switches, '["VARCHAR"]') AS switches,
            from_json(counts.numbers, '["VARCHAR"]') AS numbers
        ),
        -- Where the element alone names an instance, a second copy could not exist.
        (
            keys.identifies AND keys.is_counted AND rekeying.numbered_arguments IS NULL AND counts.unlike_blocks IS NULL
            AND json_array_length(counts.counted_lists) = 1 AND regexp_full_match(counts.numbers, '\[("var\.[\w-]+"(, )?)+\]')
        ) IS TRUE AS has_no_copies
    FROM count_facts AS counts
    INNER JOIN rekeying_facts AS rekeying ON counts.repetition_id = rekeying.repetition_id
    LEFT JOIN key_facts AS keys ON counts.repetition_id = keys.repetition_id
),

counts AS (
    SELECT
        * REPLACE (
            if(has_no_copies, switches || numbers, switches) AS switches,
            if(has_no_copies, [], numbers) AS numbers
        )
    FROM factors
),

parts AS (
    SELECT
        effects.*,
        counts.* EXCLUDE (repetition_id),
        keys,
        tied.link,
        around.* EXCLUDE (repetition_id),
        further.namesake,
        -- Nothing shows that it has an instance for each element of a list, and no more.
        (effects.construct = 'count' AND len(counts.counted_lists) = 0 AND keys.is_on_paper) IS TRUE AS is_unmeasured,
        if(list_contains(around.kept_blocks, heads.head_address), NULL, heads.head_address) AS top_address,
        if(len(counts.counted_lists) = 1, counts.counted_lists[1], NULL) AS counted,
        -- A count of another block's instances follows it, even if what it reads there never shifts.
        nullif(
            coalesce(effects.matched_leader, list_intersect(words(counts.alike_blocks), [counted])[1]),
            if(effects.is_filtered, effects.followed['address'], NULL)
        ) AS one_to_one,
        if(list_contains(around.kept_blocks, one_to_one), NULL, one_to_one) AS matched,
        (leader.repo = effects.repo AND leader.module_dir = effects.module_dir) IS TRUE AS follows_within_module,
        (remedy.remedy <> 'rekey') IS TRUE AS follows_kept,
        coalesce(
            matched,
            if(heads.head_address IS NOT NULL AND follows_within_module AND NOT follows_kept, effects.followed['address'], NULL)
        ) AS head,
        (heads.head_id IS NULL AND tied.link IS NULL AND regexp_matches(effects.edited['name'], '^data\.\w+_zones\.')) IS TRUE
            AS is_listed_by_cloud,
        list_contains(words(effects.single_list_arguments), keys.argument) IS TRUE AS is_key_of_one_list,
        (list_contains(words(effects.numbered_arguments), keys.argument) AND NOT is_key_of_one_list) IS TRUE AS is_key_numbered,
        -- The list that sets the count gives it nothing else, so says nothing of which instance is which.
        (effects.listed IS NULL AND counted IS NOT NULL AND keys.is_of_second_list) IS TRUE AS only_counts,
        -- The for_each of its fix pairs the two lists that it reads.
        (
            starts_with(keys.for_each, 'zipmap(') AND contains(keys.for_each, coalesce(effects.listed, tied.own_list))
            AND len(tied.other_names) = 1 AND contains(keys.for_each, tied.other_names[1])
        ) IS TRUE AS is_zipped,
        -- An element of a parallel list is not at hand in a for_each over the counted one.
        (
            keys.is_of_second_list OR (
                keys.is_on_paper AND list_contains(words(effects.numbered_arguments), keys.argument)
                AND (
                    matched = effects.listed OR NOT list_contains(tied.own_arguments, keys.argument)
                    OR (effects.listed IS NOT NULL AND is_key_of_one_list)
                )
            )
        ) IS TRUE AS is_key_elsewhere,
        -- The head's own finding tells it to take another key than this block would.
        (
            leader.address = matched AND leader.block_kind <> 'data'
            AND (head_keys.fields <> keys.fields OR head_keys.unusable_because IS NOT NULL OR head_keys.is_guess OR head_keys IS NULL)
            AND keys.is_on_paper
        ) IS TRUE AS differs_from_head
    FROM drift_effects AS effects
    LEFT JOIN counts ON effects.repetition_id = counts.repetition_id
    LEFT JOIN chain_heads AS heads ON effects.repetition_id = heads.repetition_id
    LEFT JOIN rekeying_neighbours AS around ON effects.repetition_id = around.repetition_id
    LEFT JOIN further_collections AS further ON effects.repetition_id = further.repetition_id
    LEFT JOIN drift_remedies AS remedy ON effects.followed['repetition_id'] = remedy.repetition_id
    LEFT JOIN natural_keys AS keys ON effects.repetition_id = keys.repetition_id
    LEFT JOIN natural_keys AS head_keys ON effects.followed['repetition_id'] = head_keys.repetition_id
    LEFT JOIN drift_arguments AS tied ON effects.repetition_id = tied.repetition_id
    LEFT JOIN repetition_facts AS leader ON effects.followed['repetition_id'] = leader.repetition_id
    WHERE NOT effects.is_call
)

SELECT
    *,
    coalesce(listed, counted, 'the list from ' || nullif(keys['collection'], edited['name']), edited['called']) AS keyed_list,
    CASE
        WHEN joined_pools IS NOT NULL THEN 'joined_pools'
        WHEN is_validation THEN 'validation'
        WHEN only_follows AND followed.address LIKE 'data.%' AND edited.kind = 'outside'
            AND regexp_matches(edited.name, '^[a-z0-9]+_[\w-]+\.[\w-]+\.') THEN 'after_apply_lookup'
        WHEN keys.is_chunked AND len(multiplied_lists) = 0 THEN 'chunks'
        WHEN keys.for_each IS NOT NULL AND matched IS NULL THEN if(keys.is_map_key, 'map', 'element')
        WHEN len(multiplied_lists) > 1 THEN if(matched IS NULL, 'combinations', 'follower')
        WHEN len(counted_lists) = 1 AND len(numbers) > 0 THEN if(matched IS NULL, 'multiple', 'follower')
        WHEN listed_map IS NOT NULL AND NOT only_follows AND coalesce(keys.is_on_paper OR keys.is_map_key, FALSE)
            THEN 'map'
        WHEN matched IS NOT NULL
            AND (keys.repetition_id IS NULL OR is_key_elsewhere OR differs_from_head OR keys.is_guess OR NOT keys.identifies)
            THEN 'follower'
        WHEN head IS NOT NULL AND (
            keys.repetition_id IS NULL
            OR (link IS NOT NULL AND keys.is_on_paper AND (keys.unusable_because IS NOT NULL OR NOT keys.identifies))
        ) THEN if(matched IS NULL, 'loose_follower', 'follower')
        WHEN keys.repetition_id IS NULL AND follows_kept AND followed.is_audited THEN 'unnamed'
        WHEN keys.repetition_id IS NULL AND follows_within_module THEN 'follower_of_data'
        -- It has an instance for each of a pool's, and so cannot be repeated over the list.
        WHEN keys.repetition_id IS NULL AND followed.is_audited AND one_to_one IS NOT NULL AND NOT is_sized_by_list
            THEN 'part_of_pool'
        WHEN keys.repetition_id IS NULL AND followed IS NOT NULL
            THEN if(followed.is_audited, 'follower_of_module', 'third_party')
        WHEN construct = 'for_each' AND is_listed_by_cloud AND numbered_keys THEN 'zone_slots'
        -- Such a key is built from parts, perhaps for several blocks, and may need no more than it has.
        WHEN construct = 'for_each' AND named_keys AND keys.is_on_paper
            AND (keys.is_guess OR NOT keys.identifies OR keys.unusable_because IS NOT NULL) THEN 'rest_of_key'
        WHEN is_product AND NOT is_unmeasured AND keys.is_on_paper AND len(keys.fields) = 0 THEN 'numbered_product'
        WHEN only_counts THEN 'unnamed'
        WHEN is_key_elsewhere AND counted IS NOT NULL THEN 'second_list'
        WHEN keys.repetition_id IS NULL OR (is_key_elsewhere AND (keys.collection IS NULL OR keys.fields <> []))
            OR (keys.is_on_paper AND keys.may_repeat AND ((keys.is_setting AND keys.fields = []) OR NOT has_own_list))
            THEN 'unnamed'
        WHEN keys.unusable_because = 'is sensitive' AND edited.name LIKE 'data.%' AND link IS NULL THEN 'sensitive_data'
        -- What a data source lists is known at plan time, and has no names to write.
        WHEN keys.unusable_because = 'is known only after apply' AND edited.name LIKE 'data.%' AND link IS NULL
            AND is_sized_by_list AND NOT (keys.is_added OR is_listed_by_cloud) THEN 'any_name'
        WHEN keys.unusable_because IS NOT NULL AND (
            keys.unusable_because = 'may be known only after apply' AND edited.name LIKE 'data.%' AND link IS NULL AND NOT keys.is_added
        ) IS NOT TRUE THEN 'unusable'
        WHEN is_unmeasured THEN 'unnamed'
        -- Where the index keeps the names apart, the field beside it may well repeat.
        WHEN keys.is_guess OR (keys.is_on_paper AND is_key_numbered AND keys.fields <> []) THEN 'any_name'
        WHEN keys.is_paired THEN 'unnamed'
        WHEN keys.is_added THEN 'added_name'
        ELSE 'element'
    END AS situation
FROM parts
