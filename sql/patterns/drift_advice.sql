-- One row per explanation in drift_effects, with how to key the block and how to pin a pool.
SELECT
    repetition_id,
    pins.pool,
    pins.pool_wraps,
    pins.pinning,
    CASE situation
        WHEN 'joined_pools'
            THEN 'Split this into one block for each of ' || listing(words(joined_pools))
                || ', counted as that one is, and add a moved block for each instance.'
        WHEN 'validation'
            THEN concat(
                'Use for_each over the certificate''s domain_validation_options, keyed by ', keys.fields[1],
                ', which is known at plan time. Filter on it to leave out the domains that other blocks',
                ' validate, and add a moved block for each instance.', keep_gate
            )
        WHEN 'unedited'
            THEN 'No list in the configuration decides this, and its elements may be unknown at plan time,'
                || ' so keep the count. Waive the finding if the list never changes.'
        WHEN 'after_apply_lookup'
            THEN concat(
                'The elements of ', edited.name, ' are known only after apply, so they cannot be keys. Key ',
                followed.address, ' by names that are written in the configuration, and have it find each',
                ' by a filter. Then use for_each over it here, with a moved block for each instance.', keep_gate
            )
        WHEN 'map'
            THEN concat(
                'Use for_each keyed by the map''s keys, which is for_each = ', listed_map,
                ', and add a moved block for each instance.', keep_gate, keep_values, keep_size
            )
        WHEN 'follower'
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
        WHEN 'follower_of_module'
            THEN concat(
                'Give ', followed.address, ' (', followed.place, ') stable keys first',
                if(follows_within_module, '', ', and pass its instances on as a map'),
                '. Then use for_each over that here, with a moved block for each instance.',
                keep_gate, keep_values
            )
        WHEN 'third_party'
            THEN concat(
                'A third-party module makes ', followed.address, ' by position, so new keys here would not',
                ' help. Only append to ', coalesce(edited.name, 'its list'),
                ', and check any other edit with tfaudit diff.'
            )
        WHEN 'product'
            THEN concat(
                'An element may occur several times in this product, so it is no key. Use for_each over a map',
                ' whose keys name a choice from each loop, and add a moved block for each instance.',
                keep_gate, keep_other_values,
                ' Give ' || listing(words(indexed_blocks)) || ' stable keys too, and select by key.'
            )
        WHEN 'unnamed'
            THEN concat(
                if(is_listed_by_cloud, 'Write out what ' || edited.name || ' gives today, and stop reading it. ', NULL),
                'Key the instances by a name that is written in the configuration: use for_each over a map',
                ' from name to what each has today, and add a moved block for each instance.', keep_gate,
                ' Give ' || coalesce(listing(words(indexed_blocks)), if(construct = 'for_each', head, NULL))
                || ' the same keys, and select by key.'
            )
        WHEN 'sensitive_data'
            THEN concat(
                'The list is sensitive, so for_each refuses it. If its elements are no secret, pass it through',
                ' nonsensitive(), use for_each keyed by the element', '''s ' || keys.fields[1],
                ', and add a moved block for each instance.', keep_gate, keep_values,
                ' If they are secret, only append to the list.'
            )
        WHEN 'unusable'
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
FROM rekeying_clauses
INNER JOIN pinning_advice AS pins USING (repetition_id)
