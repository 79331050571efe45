-- One row per list that a call passes to a third-party module, with its finding's message and
-- advice. The caller cannot change the module, so the advice is about its own side.
WITH named AS (
    SELECT
        *,
        concat(if(len(inputs) = 1, 'input ', 'inputs '), full_listing(inputs)) AS named_inputs,
        listing(blocks) AS named_blocks,
        if(
            list_contains(list_transform(inputs, LAMBDA input: address || '.' || input), edited.name),
            ' (' || edited.place || ')',
            ', from ' || collection
        ) AS written
    FROM drift_wording
    WHERE is_call
)

SELECT
    repetition_id,
    CASE
        WHEN is_unseen
            THEN concat(
                'The keys of the ', named_inputs, ' hold a position in ', collection, '. If the module',
                ' repeats over them, removing or inserting an element shifts all later',
                ' instances, and '
            )
        WHEN is_keyed_by_caller
            THEN concat(
                'The keys of the ', named_inputs, ' hold a position in ', collection, ', and the module',
                ' makes ', named_blocks, ' under them. Removing or inserting an element shifts all later',
                ' instances, and '
            )
        WHEN pattern = 'keyed'
            THEN concat(
                'Inside the module, values of ', named_blocks, ' depend on a position in the ', named_inputs,
                written, '. Removing or inserting an element can change them for later',
                ' instances, and '
            )
        WHEN is_spread
            THEN concat(
                'The module assigns ', named_blocks, ' round-robin over the ', named_inputs, written,
                '. Removing or inserting an element reassigns them, and '
            )
        ELSE concat(
            'The module makes ', named_blocks, ' by position in the ', named_inputs, written, '. ',
            shifting, ', and '
        )
    END || consequence || impact AS message,
    CASE
        WHEN is_unseen
            THEN concat(
                'See what the module does with this map. If it repeats over it, key the map by a name that is',
                ' written in the configuration, and move each instance in ', address, ' to its new key. If it only',
                ' looks values up, the keys must match another input: store today''s name with each element, and make both from that.'
            )
        WHEN is_keyed_by_caller
            THEN concat(
                'Key the map by a name that is written in the configuration, and move each instance in ',
                address, ' to its new key with a moved block or terraform state mv.'
            )
        ELSE concat(
            CASE
                WHEN is_outside
                    THEN 'Write out the list as it is today, so that nothing else reorders it, and only append to it.'
                WHEN coalesce(append_shifts, is_spread)
                    THEN 'Check every edit to this list with tfaudit diff, even an addition at the end.'
                ELSE 'Only append to this list.'
            END,
            ' The module also takes ' || keyed_input || ', from which it makes the same kind of resource'
            || ' under stable keys: use that instead if it can say the same, and move the state to it.',
            if(
                pattern = 'keyed',
                ' Before any other edit, see with tfaudit diff which values would change.',
                ' Before you apply any other edit, run tfaudit moves on it, which gives the moves that keep'
                || ' each instance with its element.'
            ),
            if(keyed_input IS NULL, ' To remove the hazard, change or replace the module so that it uses no positions.', NULL)
        )
    END AS advice
FROM named
