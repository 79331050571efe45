-- One row per rekeying situation, with the clauses that say what new keys have to keep.
SELECT
    *,
    if(contains(gate, '?'), '(' || gate || ')', gate) AS test,
    CASE if(gate_kind = 'other' AND expression LIKE '%?%?%', 'nested', gate_kind)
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
    CASE WHEN construct = 'count'
        AND (NOT is_sized_by_list OR is_capped OR contains(expression, 'min('))
        THEN ' Leave out any elements that the count does not reach.'
    END AS keep_size,
    list_filter(
        words(numbered_arguments),
        LAMBDA name: NOT (only_follows AND list_contains(arguments, name))
        -- The ID of another block's instance is selected by key, and never stored.
        AND (link IS NOT NULL AND list_contains(own_arguments, name) AND ends_with(name, '_id')) IS NOT TRUE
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
        '{ for item in ' || listed || ' : ' || concat('item', '.' || keys.fields[1]) || ' => item }'
    END AS keyed,
    CASE
        WHEN gate_kind IS NULL THEN keyed
        WHEN gate_kind <> 'on_off' THEN NULL
        -- A conditional refuses objects of unlike types, and a filter refuses a null list.
        WHEN len(keys.fields) = 1 AND NOT (contains(test, listed) AND regexp_matches(test, '\b(try|can)\('))
            AND NOT contains(replace(test, 'length(' || listed || ')', ''), listed)
            THEN keyed[:-2] || 'if ' || test || ' }'
        ELSE test || ' ? ' || keyed || ' : {}'
    END AS own_for_each,
    CASE WHEN matched IS NOT NULL THEN
        CASE
            WHEN gate_kind IS NULL THEN head
            WHEN gate_kind = 'on_off'
                THEN '{ for key, item in ' || head || ' : key => item if ' || test || ' }'
        END
    END AS following_for_each
FROM rekeying_situations
