-- Keys or a count that come from a function with a new result on every run.
SELECT
    repeated.repo,
    repeated.module_dir,
    repeated.path,
    repeated.line,
    repeated.address,
    repeated.input AS discriminator,
    repeated.expression,
    repeated.repetition_id,
    'high' AS severity,
    'high' AS confidence,
    concat(
        repeated.introduction,
        if(repeated.construct = 'count', 'The count comes from ', 'The keys come from '),
        faults.subject, '(), which ',
        if(
            faults.subject = 'plantimestamp',
            'follows the clock, so a plan destroys and recreates the instances whenever a key moves on.',
            'has no value until apply, so every plan ' || if(faults.confirmed, '', 'that uses it ') || 'fails.'
        )
    ) AS message,
    'Derive the instances from configuration. If they need a generated value, pass it as an'
    || ' argument, from a resource such as random_id or time_static that keeps it.' AS advice
FROM key_faults AS faults
INNER JOIN key_sites AS repeated ON faults.repetition_id = repeated.repetition_id
WHERE faults.kind = 'impure'
