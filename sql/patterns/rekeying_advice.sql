-- One row per rekeying situation, with its advice: how to key the block, then what goes with that.
WITH old_providers AS (
    SELECT
        repo,
        module_dir,
        min(versions || ', in ' || path) AS old_provider
    FROM provider_requirements
    WHERE provider = 'aws' AND highest_major < 3 AND path NOT IN (SELECT example_paths.path FROM example_paths)
    GROUP BY repo, module_dir
),

parts AS (
    SELECT
        *,
        ', and add a moved block for each instance.' AS and_move,
        ', with a moved block for each instance.' AS with_moves,
        ' Keys must be unique and known at plan time: if one may repeat, or come from a resource that is made in the same'
        || ' plan, write a name for each element and key by that instead.' AS key_condition,
        if(
            is_listed_by_cloud,
            'Write out what ' || edited['name'] || ' gives today, and stop reading it. If this code serves several'
            || ' regions or accounts, take that list as an input, and have each pass its own. ',
            ''
        ) AS write_out,
        NOT is_listed_by_cloud AND (NOT keys['is_verified'] OR keys['is_reference']) AS needs_condition,
        if(list_has_any(arguments, ['manifest', 'yaml_body']), ' Name each manifest by its kind, any namespace and its name.', NULL)
            AS name_manifests,
        -- The elements that the block reads may be made from others, and lack their fields.
        if(keys['is_as_read'] OR keys['collection'] LIKE 'var.%' OR NOT keys['is_on_paper'], keys['fields'][1], NULL)
            AS shown_field,
        coalesce('element of ' || counted, 'of today''s instances') AS each_instance,
        -- A map that is counted by its keys and read by index gives its values.
        coalesce(listed, if(contains(counted, keys['collection']) AND counted NOT LIKE 'keys(%', counted, keys['collection']), counted)
            AS own_list,
        -- A data source has no finding of its own to say which keys.
        CASE
            WHEN head NOT LIKE 'data.%' THEN 'Give ' || head || ' stable keys first'
            WHEN top_address IS NOT NULL THEN 'Give ' || top_address || ' stable keys first, and after it ' || head
            ELSE 'Give ' || head || ' stable keys first, from names that are known at plan time'
        END AS key_head,
        concat(
            'Give ', followed['address'], ' (', followed['place'], ') stable keys first, as well as any other block that',
            ' can supply that list, and pass the instances on as a map.'
        ) AS key_suppliers,
        CASE
            WHEN keys['is_map_key'] THEN 'the map''s keys'
            WHEN starts_with(for_each, 'zipmap(') AND keys['fields'] = []
                THEN 'the element of ' || coalesce(nullif(regexp_extract(for_each, '^zipmap\(([\w.-]+),', 1), ''), 'the first list in the zipmap')
            WHEN is_key_elsewhere THEN 'the element of ' || keys['collection']
            WHEN regexp_full_match(keys['fields'][1], '\[?\d+\]?') AND len(keys['fields']) > 1
                THEN 'those parts of the element that tell it from the others and are the same in every workspace'
            WHEN len(keys['fields']) > 1 THEN 'the element''s ' || full_listing(keys['fields']) || ' together'
            ELSE concat(
                if(keys['needs_trimming'], 'the trimmed element', 'the element'),
                coalesce('''s ' || keys['fields'][1], if(for_each IS NULL AND write_out = '', ' of ' || own_list, NULL)),
                ', which sets ' || if(
                    top_argument(keys['argument']) IN ('tags', 'provisioner') OR keys['only_selects']
                    OR (keys['may_repeat'] AND keys['fields'] <> []),
                    NULL,
                    nullif(keys['argument'], keys['fields'][1])
                ),
                if((keys['may_repeat'] OR is_key_numbered) AND NOT needs_condition, ', if that is unique', NULL)
            )
        END AS natural_key
    FROM rekeying_situations
    INNER JOIN rekeying_expressions USING (repetition_id)
    INNER JOIN rekeying_clauses USING (repetition_id)
    LEFT JOIN old_providers USING (repo, module_dir)
)

SELECT
    repetition_id,
    CASE situation
        WHEN 'joined_pools'
            THEN 'Split this into one block for each of ' || full_listing(words(joined_pools))
                || if(joined_pools LIKE 'module.%', ', counted over that one''s output', ', counted as that one is') || and_move
        WHEN 'validation'
            THEN concat(
                'First upgrade the AWS provider (' || old_provider || ') to 3.0 or later: before that, no option is'
                || ' known until apply. ',
                'Use for_each over the certificate''s domain_validation_options, keyed by ', keys['fields'][1],
                ', which is known at plan time', and_move,
                ' If another block validates a domain, or two share a record as a wildcard and its parent do, leave one out.'
            )
        WHEN 'after_apply_lookup'
            THEN concat(
                'The elements of ', edited['name'], ' are known only after apply, so they cannot be keys. Key ',
                followed['address'], ' by names that are written in the configuration, and have it find each',
                ' by a filter. Then use for_each over it here', with_moves
            )
        WHEN 'chunks'
            THEN 'An edit moves elements from chunk to chunk, so no part of a chunk is a key. Write today''s groups'
                || ' out as a map from a name to its members, use for_each over that' || and_move
        WHEN 'combinations'
            THEN concat(
                'Use for_each over a map with an entry for each combination of ',
                if(list_count(multiplied_lists) = len(multiplied_lists), full_listing(multiplied_lists), 'the counted lists'),
                if(len(numbers) > 0, concat(' and a number below ', coalesce(array_to_string(numbers, ' * '), 'the other factor')), NULL),
                ', keyed by a name from each', and_move, key_condition
            )
        WHEN 'multiple'
            THEN concat(
                'The count is a multiple of the length of ', coalesce(counted, 'a list'), '. Use for_each over a map',
                ' with an entry for each of today''s instances, keyed by a name for its element and its number',
                ' among that element''s', and_move, key_condition
            )
        WHEN 'map'
            THEN concat(
                'Use for_each keyed by ', coalesce('the map''s keys, which is for_each = ' || for_each, 'the keys of ' || listed_map),
                and_move
            )
        WHEN 'follower'
            THEN concat(
                key_head, ', then ',
                coalesce('use for_each = ' || for_each || ' here', 'use for_each with the same keys here'), with_moves,
                if(has_own_list AND NOT only_follows AND listed <> head, ' Look up the element of ' || listed || ' by that key too.', NULL)
            )
        WHEN 'loose_follower'
            THEN concat(
                key_head, '. These need not match it one to one, so use for_each with one key for each ',
                each_instance, ', made of names that are known at plan time', and_move, ' Select from ', head, ' by key.'
            )
        WHEN 'follower_of_data'
            THEN concat(
                'Use for_each with one key for each ', each_instance, ', made of names that are known at plan time', and_move,
                ' Keep any filter or product that lies between ', followed['address'], ' and these.'
            )
        WHEN 'follower_of_module'
            THEN concat(key_suppliers, ' Then use for_each over that here, keeping any filter or limit', with_moves)
        WHEN 'part_of_pool'
            THEN concat(
                key_suppliers, ' Keep the count here, which is that of ', one_to_one, ': write out which key each index',
                ' has today, in a map from index to key, and read from that.'
            )
        WHEN 'third_party'
            THEN concat(
                'A third-party module makes ', followed['address'], ' by position, so new keys here would not',
                ' help. Only append to ', coalesce(edited['called'], 'its list'), ', and check any other edit with tfaudit diff.'
            )
        WHEN 'zone_slots'
            THEN concat(
                'If the number in each key only names a slot, the keys can stay: write out which element of ', edited['name'],
                ' each has today, in a map from number to zone, and read from that.'
            )
        WHEN 'rest_of_key'
            THEN 'In its place put what tells each element from the others and is known at plan time, unless the key has'
                || ' that already. If nothing does, as with bare IDs, write a name for each element and use that.'
                || ' Add a moved block for each instance, in every block that has these keys.'
        WHEN 'numbered_product'
            THEN 'An element may occur several times in this product, so it is no key. Use for_each over a map'
                || ' whose keys name a choice from each loop' || and_move || key_condition
        WHEN 'second_list'
            THEN concat(
                'Use for_each with one key for each element of ', counted, ', which sets the count',
                coalesce(': the keys that you give ' || if(list_contains(kept_blocks, sibling), NULL, sibling) || '. Add', '. Take each from a unique name that is known at plan time, and add'),
                ' a moved block for each instance.', name_manifests
            )
        WHEN 'unnamed'
            THEN concat(
                write_out, 'Key the instances by a name that is written in the configuration: use for_each over a map',
                ' from name to what each has today', and_move,
                if(keys['is_paired'], ' Put ' || nullif(full_listing(arguments), '') || ' in each entry.', NULL), name_manifests
            )
        WHEN 'sensitive_data'
            THEN concat(
                'The list is sensitive, so for_each refuses it. If its elements are no secret, pass it through',
                ' nonsensitive(), use for_each keyed by the element', '''s ' || keys['fields'][1], ', if that is unique', and_move,
                ' If they are secret, only append to the list.'
            )
        WHEN 'unusable'
            THEN concat(
                'Do not use the element', '''s ' || shown_field, ' as a key: it ', keys['unusable_because'], '. ',
                -- A map sorts by key, so a list of objects stays a list for whatever else reads it.
                if(
                    keys['is_on_paper'] AND shown_field IS NOT NULL,
                    concat(
                        'Give each element of ', coalesce(keyed_list, 'the list'), ' a required, unique name that is written',
                        ' in the configuration, use for_each keyed by that name', and_move
                    ),
                    concat(
                        if(regexp_full_match(keyed_list, '(var|local)\.[\w.-]+'), 'Make ' || keyed_list, concat('In place of ', coalesce(keyed_list, 'the list'), ', write')),
                        ' a map whose keys are names written in the configuration, use for_each over that', and_move, change_uses
                    )
                ),
                carry_names,
                if(keys['unusable_because'] = 'is sensitive', ' If the names become sensitive too, pass only them through nonsensitive().', NULL)
            )
        WHEN 'any_name'
            THEN concat(
                write_out, 'Use for_each keyed by a unique name for each element',
                -- A for_each may flatten or filter the list that is edited.
                if(construct = 'for_each', ' that it loops over', ' of ' || keyed_list), and_move,
                if(
                    (keyed_list LIKE 'data.%' OR edited['name'] LIKE 'data.%') AND write_out = '',
                    concat(
                        ' Make that name from values that are always set, unique together and known at plan time.',
                        ' An ID that is made in the same plan and passed in ' || nullif(array_to_string(source_variables, ' or '), '')
                        || ' needs a written name instead.'
                    ),
                    concat(' Write that name into each element, unless a field is always set, unique and known at plan time.', name_generated)
                ),
                name_manifests
            )
        WHEN 'added_name'
            THEN concat(
                'Write a name for each element in the configuration, use for_each keyed by that name',
                if(keys['is_map_key'], ' as the key of a map', NULL), and_move, if(keys['is_map_key'], change_uses, NULL)
            )
        WHEN 'element'
            THEN concat(
                write_out, 'Use for_each keyed by ', natural_key, and_move,
                coalesce(' Here that is for_each = ' || for_each || '.', concat(
                    if(
                        regexp_matches(array_to_string(keys['fields'], ' '), '(block|id|range|cidr|arn|name|port|group)s\b'),
                        ' Join any list in the key into a string.',
                        NULL
                    ),
                    ' Where an element lacks ' || nullif(array_to_string(list_sort(keys['nullable_fields']), ' or '), '')
                    || ', put the default in the key.'
                )),
                if(needs_condition, key_condition, NULL)
            )
    END || if(
        situation IN ('third_party', 'zone_slots', 'part_of_pool'),
        '',
        concat(
            if(situation = 'joined_pools', NULL, concat(
                keep_instances,
                if(situation IN ('unnamed', 'validation'), NULL, keep_values),
                change_selections,
                name_elements,
                heed_fixed_reads
            )),
            change_readers,
            change_lookups,
            only_append
        )
    ) AS rekeying
FROM parts
