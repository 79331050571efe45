-- A nested dynamic block whose iterator hides an outer one.
SELECT
    repo,
    module_dir,
    path,
    line,
    address,
    expression,
    repetition_id,
    label AS discriminator,
    if(hidden_fields IS NULL, 'info', 'high') AS severity,
    if(hidden_fields IS NULL, 'high', 'medium') AS confidence,
    concat(
        'The dynamic block ', label, ' calls its iterator ', shadows, ', as one around it does, so ',
        shadows, '.value inside it is always the inner element.',
        ' It reads ' || listing(words(hidden_fields)) || ', which only the outer element has.'
    ) AS message,
    'Give the inner block a name of its own with the iterator argument.' AS advice
FROM repetition_facts
WHERE shadows IS NOT NULL
