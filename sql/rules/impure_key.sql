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
        faults.subject, '()', ' in ' || faults.called_in, ', which ',
        if(
            faults.subject = 'plantimestamp',
            'follows the clock, so a plan destroys and recreates the instances whenever a key moves on.',
            'has no value until apply, so ' || coalesce(
                'plans fail when ' || faults.called_when || '.',
                if(faults.confirmed, 'every plan fails.', 'every plan that uses it fails.')
            )
        )
    ) AS message,
    concat(
        'Decide the ', if(repeated.construct = 'count', 'count', 'keys'), ' from configuration',
        ': test whether ' || if(repeated.construct = 'count', faults.called_when, NULL) || ' there, without reading the result',
        '. Leave ', faults.subject, '() to the arguments and triggers that are meant to change on every run. A value that',
        ' should stay can go in an argument, from a resource such as random_id or time_static.'
    ) AS advice
FROM key_faults AS faults
INNER JOIN key_sites AS repeated ON faults.repetition_id = repeated.repetition_id
WHERE faults.kind = 'impure'
