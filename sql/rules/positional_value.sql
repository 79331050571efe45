-- A for_each with stable keys, where an argument still comes from a position.
SELECT
    repo,
    module_dir,
    path,
    line,
    address,
    expression,
    repetition_id,
    severity,
    confidence,
    concat(
        'The keys are stable, but the value of ', shifted, ' depends on a position in ', collection,
        '. Removing or inserting an element can change it for later instances, and ',
        consequence, impact
    ) AS message,
    concat(
        'Store the number or value with each element, keeping what each has today, and set ',
        shifted, ' from that. No address changes, so no moved block is needed.'
    ) AS advice
FROM drift_wording
WHERE pattern = 'keyed'
