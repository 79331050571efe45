-- A toggle that stacks three or more conditions instead of naming them.
SELECT
    repo,
    module_dir,
    path,
    line,
    address,
    expression,
    repetition_id,
    'info' AS severity,
    'high' AS confidence,
    concat(
        'Whether this block exists hangs on ', conditions, ' conditions written into its ',
        construct, '. It is easy to destroy it by changing one of them.'
    ) AS message,
    'Move the conditions to a local whose name says what they mean, and test that.' AS advice
FROM classified_repetitions
WHERE pattern = 'toggle' AND construct <> 'dynamic' AND conditions >= 3
