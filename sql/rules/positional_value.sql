-- A for_each with stable keys, where an argument still comes from a position.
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
        'The keys are stable, but the ', if(shifts_several, 'values', 'value'), ' of ', shifted,
        if(shifts_several, ' depend', ' depends'), ' on a position in ', collection, other_lists,
        ', by which ' || head_address || ' is counted. These change only because its instances shift',
        if(head_address IS NULL, concat(
            if(is_listed_outside, '. A change to that list', '. Removing or inserting an element'),
            ' can change ', if(shifts_several, 'them', 'it'), ' for later instances'
        ), ''),
        ', and ', consequence, impact
    )) || coalesce(caveat['sentence'], '') AS message,
    coalesce(
        on_call.advice,
        deferring,
        'Give ' || head_address || ' stable keys, with a moved block for each instance, and select by key here.',
        concat(
            if(
                is_listed_outside,
                'Write a map from each key to the number or value that it has today, make the instances from that map, and set ',
                'Store the number or value with each element, or by key if an element makes several instances, keeping what'
                || ' each has today, and set '
            ),
            shifted, ' from that', if(regexp_matches(shifted, '_(id|arn)s?\b'), ', with any ID as a reference by key', NULL),
            '. No address changes, so no moved block is needed.'
        )
    ) AS advice
FROM drift_wording
LEFT JOIN call_wording AS on_call USING (repetition_id)
WHERE pattern IN ('keyed', 'unresolved')
