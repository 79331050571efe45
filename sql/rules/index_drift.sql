-- A count on a resource or module whose instances take their identity from a position.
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
            WHEN only_follows AND is_spread
                THEN concat(
                    'Instances are tied by index to a pool that is dealt round ', collection,
                    '. An edit to that list changes these with it, and '
                )
            WHEN only_follows AND head_address IS NOT NULL
                THEN concat(
                    'Instances are tied by index to ', head_address, ', which depends on positions',
                    ' in ', collection, '. When those shift, so do these, and '
                )
            WHEN is_spread
                THEN concat(
                    'Instances are dealt round ', collection, ' for their ', shifted,
                    '. Any edit to that list deals them out again, and '
                )
            ELSE concat(
                'Instances take ', shifted, ' by position from ', collection, '. Removing or',
                ' inserting an element shifts all later instances, and '
            )
        END,
        consequence,
        impact
    )) AS message,
    coalesce(on_call.advice, CASE
        WHEN only_follows AND is_spread
            THEN 'Pin the assignment in the block that reads the list; nothing needs to change here.'
        WHEN is_spread
            THEN 'The instances have no natural key, so pin the assignment: write out which value'
                || ' each index has today, in a map from index to value, and read from that.'
        ELSE rekeying
    END) AS advice
FROM drift_wording
LEFT JOIN call_wording AS on_call USING (repetition_id)
WHERE pattern = 'positional' AND construct = 'count'
