-- One row per rekeying situation, with the sentences on what new keys must keep, and on what else
-- has to change with them.
WITH list_uses AS (
    -- References name whole variables and local values, so the readers of an attribute are unknown.
    SELECT
        blocks.repetition_id,
        list(DISTINCT uses.address ORDER BY uses.address) AS other_uses
    FROM rekeying_situations AS blocks
    INNER JOIN block_references AS uses
        ON blocks.repo = uses.repo AND blocks.module_dir = uses.module_dir AND blocks.keyed_list = uses.target
    WHERE coalesce(blocks.listed, blocks.counted, blocks.keys['collection']) IS NOT NULL
        AND (uses.address <> blocks.address OR ends_with(uses.argument, '.for_each'))
    GROUP BY blocks.repetition_id
),

parts AS (
    SELECT
        *,
        situation IN ('element', 'any_name', 'unusable', 'added_name', 'numbered_product', 'rest_of_key') AND NOT is_key_elsewhere AS has_own_key,
        -- A key from a second list gives what that list feeds, and leaves the first to be read by position.
        situation = 'element' AND is_key_elsewhere AS has_second_key,
        list_filter(
            list_sort(list_distinct(list_concat(words(numbered_arguments), list_filter(
                arguments, LAMBDA name: has_second_key AND NOT list_contains(list_concat(keys['fed_arguments'], words(supplied_arguments)), name)
            )))),
            LAMBDA name: NOT (only_follows AND list_contains(arguments, name))
            AND (has_own_key AND name = keys['argument'] AND NOT is_key_numbered) IS NOT TRUE
            AND NOT (
                list_contains(words(single_list_arguments), name) IS TRUE AND (
                    is_zipped OR list_contains(words(supplied_arguments), name)
                    OR ((has_own_key OR has_second_key) AND list_contains(keys['fed_arguments'], name))
                ) IS TRUE
            )
            -- The ID of another block's instance is selected by key, and never stored.
            AND (list_contains(words(supplied_arguments), name) AND regexp_matches(name, '_(id|arn)s?$')) IS NOT TRUE
        ) AS numbered,
        list_filter(
            numbered,
            LAMBDA name: has_own_key AND list_contains(words(single_list_arguments), name) AND list_contains(keys['derived_arguments'], name)
        ) AS derived,
        list_filter(numbered, LAMBDA name: NOT list_contains(derived, name)) AS stored,
        -- The instances of a caller's block, where nothing else in the advice says how to select from them.
        list_filter(
            passed_picks,
            LAMBDA pick: (
                situation NOT IN ('unnamed', 'validation') AND NOT list_contains(numbered, pick['argument'])
                AND NOT (situation = 'follower_of_module' AND list_contains(pick['blocks'], followed['address']))
                AND (has_own_key AND list_contains(keys['fed_arguments'], pick['argument'])) IS NOT TRUE
                AND if(
                    situation = 'follower',
                    (has_own_list AND NOT only_follows AND pick['input'] = listed) IS NOT TRUE,
                    list_contains(words(numbered_arguments), pick['argument'])
                )
            )
        ) AS passed,
        list_sort(list_distinct(list_transform(passed, LAMBDA pick: pick['input']))) AS passed_inputs,
        CASE situation
            WHEN 'follower' THEN head
            WHEN 'loose_follower' THEN head
            WHEN 'after_apply_lookup' THEN followed['address']
        END AS named_already,
        list_filter(
            words(concat_ws(' ', alike_blocks, unlike_blocks)),
            LAMBDA other: other IS DISTINCT FROM named_already
            -- A data source has no state, so one that only feeds a list can stay as it is.
            AND (other NOT LIKE 'data.%' OR list_contains(words(concat_ws(' ', indexed_blocks, alike_blocks)), other))
        ) AS selected,
        -- A block that is counted alike stands for the counted list, whose elements these keys do not name.
        if(situation = 'follower_of_module', listed IS NULL AND counted IS NOT NULL, only_counts AND situation <> 'follower')
            AS leaves_count,
        list_filter(
            selected,
            LAMBDA other: list_contains(words(alike_blocks), other) AND NOT (list_contains(kept_blocks, other) OR leaves_count)
        ) AS alike,
        -- A pool needs no keys, as its indexes are its names.
        list_filter(
            selected,
            LAMBDA other: list_contains(kept_blocks, other)
            OR ((construct = 'for_each' OR other NOT LIKE 'data.%') AND NOT list_contains(alike || rekeyed_blocks, other))
        ) AS indexed,
        list_filter(selected, LAMBDA other: NOT list_contains(alike || indexed, other)) AS unlike,
        list_filter(
            words(suppliers),
            LAMBDA call: NOT list_contains(words(concat_ws(' ', alike_blocks, unlike_blocks)), call)
            AND NOT contains(coalesce(counted, ''), call)
            AND (situation = 'second_list' OR (only_counts AND situation = 'unnamed') OR list_has_any(words(numbered_arguments), words(supplied_arguments)))
        ) AS other_suppliers,
        list_sort(words(concat_ws(' ', list_readers, if(leaves_count, NULL, alike_readers)))) AS broken,
        list_filter(broken, LAMBDA reader: reader LIKE 'output.%') AS outputs,
        list_filter(broken, LAMBDA reader: reader LIKE 'local.%')
        || list_filter(broken, LAMBDA reader: NOT regexp_matches(reader, '^(local|output)\.')) AS others,
        others || if(len(outputs) > 2, [len(outputs) || ' outputs'], outputs) AS readers
    FROM rekeying_situations
    INNER JOIN rekeying_expressions USING (repetition_id)
    LEFT JOIN list_uses USING (repetition_id)
)

SELECT
    repetition_id,
    CASE WHEN for_each IS NULL THEN concat(
        CASE if(gate_kind = 'other' AND expression LIKE '%?%?%', 'nested', gate_kind)
            WHEN 'on_off' THEN concat(
                ' Keep the condition of the count',
                if(
                    regexp_full_match(test, '!([\w.-]+|\(.*\))') AND gate NOT LIKE '%) && %' AND gate NOT LIKE '%) || %',
                    ': no instances if ' || regexp_replace(test[2:], '^\((.*)\)$', '\1'),
                    ': no instances unless ' || test
                ),
                '.'
            )
            WHEN 'single' THEN ' Keep the condition: where ' || coalesce(test, 'it says so')
                || ', keep only the key of today''s index 0, and name that key explicitly.'
            WHEN 'nested' THEN ' Keep every condition of the count, so that the same instances are made.'
            WHEN 'other'
                THEN concat(' Keep both branches of the count''s condition', ', ' || test, ': instances that have no element need keys too.')
        END,
        CASE
            WHEN len(switches) = 0 THEN NULL
            WHEN list_count(switches) < len(switches) THEN ' Keep the other factors of the count as conditions.'
            ELSE ' Make no instances where ' || array_to_string(switches, ' or ') || ' gives 0 in the count.'
        END,
        if(compares_loosely, ' From 0.12 on, true equals neither 1 nor "true", so test a boolean directly.', NULL),
        CASE
            WHEN construct <> 'count' OR listed IS NOT NULL THEN NULL
            WHEN (counted IS NULL OR is_listed_by_cloud)
                AND situation IN ('element', 'any_name', 'map', 'added_name', 'unusable', 'sensitive_data')
                THEN ' Have a key for each instance that the count makes today, and no other.'
            WHEN situation IN ('element', 'sensitive_data') AND counted IS DISTINCT FROM keys['collection']
                THEN ' Have a key for each element of ' || counted || ', which sets the count, and no other.'
        END
    ) END AS keep_instances,
    concat(
        if(construct = 'for_each' AND named_keys AND situation = 'element' AND for_each IS NULL, ' Keep any other part of the key.', NULL),
        ' Take ' || nullif(full_listing(derived), '') || ' from the same element, not by position.',
        ' The index also decides ' || nullif(full_listing(stored), '') || ': store what each instance has today'
        || if(regexp_matches(array_to_string(list_intersect(stored, words(single_list_arguments)), ' '), '_(id|arn)s?\b'), ', any ID as a reference,', '')
        || ' with its key, and read that.'
    ) AS keep_values,
    concat(
        ' Give ' || nullif(full_listing(alike), '') || ' the same keys, and select by key.',
        ' ' || nullif(full_listing(unlike), '') || if(
            len(unlike) = 1,
            ' need not match these one to one: give it stable keys of its own, and select from it by key.',
            ' need not match these one to one: give them stable keys of their own, and select from them by key.'
        ),
        ' Keep reading the same instance of ' || nullif(full_listing(indexed), '') || ': where the position chose it, store that index with each key.',
        ' Select from ' || nullif(full_listing(other_suppliers), '') || ' by name too, not by position in its output.',
        CASE
            WHEN situation = 'second_list' AND len(stored || selected || other_suppliers) = 0
                THEN ' Look up ' || full_listing(arguments) || ' by that key too, not by position.'
            WHEN len(passed) > 0 THEN concat(
                ' Select ', full_listing(list_sort(list_distinct(list_transform(passed, LAMBDA pick: pick['argument'])))),
                ' by key too: have callers pass ', full_listing(passed_inputs),
                if(len(passed_inputs) = 1, ' as a map', ' as maps'), ' with stable keys.'
            )
        END
    ) AS change_selections,
    ' ' || if(position_test = '', 'A test of the index', 'The expression ' || position_test)
    || ' singles out elements by position: name those explicitly instead, wherever they are used.' AS name_elements,
    ' Under new keys, ' || nullif(full_listing(list_transform(
        from_json(key_lookups, '[["VARCHAR"]]'), LAMBDA pair: pair[1] || ' no longer finds its instance of ' || pair[2]
    )), '') || ': store today''s index with each key, and select by that.' AS change_lookups,
    ' Update ' || nullif(full_listing(readers), '') || ', which '
    || if(len(broken) = 1, 'reads', 'read')
    || if(len(alike) > 0, ' the instances of one of these blocks', ' the instances') || CASE
        WHEN construct <> 'count' THEN ' by today''s keys.'
        WHEN len(outputs) > 0 THEN ' as a list. Keep the order of outputs: a map sorts by key.'
        ELSE ' as a list.'
    END AS change_readers,
    ' Take the names from where the elements are given, in ' || nullif(full_listing(source_variables), '')
    || ': a name that is assigned by position still shifts.'
        AS carry_names,
    ' A for expression makes elements at ' || generated_at || '. Build their names from a name for what it loops over,'
    || ' never from its index: if it loops over IDs, make those a map with written keys.' AS name_generated,
    ' The list is also read in ' || nullif(full_listing(other_uses), '')
    || ': change what takes it as a list, and keep any order that matters, since a map sorts by key.' AS change_uses,
    ' An element is still read by a fixed index in ' || nullif(full_listing(fixed_readers), '')
    || ', which new keys do not protect.' AS heed_fixed_reads,
    CASE
        WHEN namesake IS NULL THEN NULL
        WHEN follows_kept THEN ' New keys do not stop ' || followed['address'] || ' from shifting, so follow its advice too.'
        ELSE ' New keys do not stop the module that makes the list from shifting, so only append to the list passed as '
            || namesake || '.'
    END AS only_append
FROM parts
