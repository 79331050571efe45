-- A for_each on a resource or module whose keys hold a position.
SELECT
    repo,
    module_dir,
    path,
    line,
    address,
    discriminator,
    expression,
    repetition_id,
    severity,
    confidence,
    coalesce(on_call.message, concat(
        CASE
            WHEN is_rotated AND followed IS NULL AND NOT is_spread
                THEN concat(
                    'The keys are stable, but the number in each assigns its instance ', shifted, ' round-robin from ',
                    collection, other_lists, '. When an element is removed or inserted they are reassigned'
                )
            WHEN coalesce(held.is_fallback, caveat['kind'] = 'fallback')
                THEN concat(
                    coalesce(held.fallback, 'A key may fall back on a position in '), held.nesting, collection,
                    '. Removing or inserting an element shifts any such instances after it'
                )
            WHEN only_follows AND is_spread THEN tied_to_pool
            WHEN has_position_in_key OR NOT (is_spread OR only_numbers IS TRUE)
                THEN concat(
                    'The keys', ', taken from ' || if(is_sized_by_block, head_address, NULL) || ',',
                    ' hold a position in ', held.nesting, collection, ', so this for_each drifts as a count does. ',
                    'The position is added outside this module, at ' || counted_at || '. ', shifting
                )
            ELSE concat(
                'The keys only number the instances, which are assigned their ', shifted, ' by that number from ',
                coalesce(link['address'], if(only_follows, followed_address, NULL)) || ', which depends on positions in ', collection, other_lists,
                '. When an element is removed or inserted they are reassigned'
            )
        END,
        ', and ', consequence, impact
    )) || coalesce(caveat['sentence'], '') AS message,
    coalesce(on_call.advice, CASE
        WHEN is_spread AND NOT has_position_in_key THEN pinning
        WHEN only_numbers
            THEN coalesce(
                if(only_follows, deferring, NULL),
                'Keep the keys, and write out which element each has today, in a map, and select by that. Where that is an'
                || ' instance of another block, give that block stable keys first. No address changes here.'
            )
        WHEN is_rotated AND followed IS NULL
            THEN 'Keep the keys, and pin the assignment: write out which element each key has today, in a map, and read'
                || ' from that. No address changes, so no moved block is needed.'
        WHEN head_address IS NOT NULL AND is_sized_by_block
            THEN coalesce(
                deferring, 'Give ' || head_address || ' stable keys, and add a moved block for each instance there and here.'
            )
        WHEN coalesce(held.is_fallback, caveat['kind'] = 'fallback')
            THEN concat(
                'Take the position out of the key', ' at ' || counted_at, '. ',
                coalesce(held.requirement, 'Require ' || caveat['preferred_field'] || ' of every element, or'),
                ' a name for the key alone.',
                ' Add a moved block for each instance whose key changes, in every block that has these keys.'
            )
        WHEN counted_at IS NOT NULL
            THEN 'Write a key with each element, and use that in place of the position at ' || counted_at || '. Give each'
                || ' the key that it has today, so that no address or name changes. This for_each can stay as it is.'
        WHEN repetition_id IN (SELECT slots.repetition_id FROM rekeying_situations AS slots WHERE slots.situation = 'zone_slots')
            THEN rekeying
        ELSE 'Take the position out of the key. ' || rekeying
    END || coalesce(held.other_fallback, '')) AS advice
FROM drift_wording
LEFT JOIN call_wording AS on_call USING (repetition_id)
LEFT JOIN key_wording AS held USING (repetition_id)
WHERE pattern = 'positional' AND construct = 'for_each'
