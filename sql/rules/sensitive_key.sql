-- A for_each whose value is sensitive. Sensitive values under plain keys are fine.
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
    if(faults.confirmed, 'high', 'medium') AS confidence,
    concat(
        repeated.introduction,
        'The for_each value derives from ', faults.subject,
        if(
            (faults.upstream_repo, faults.upstream_dir) = (repeated.repo, repeated.module_dir),
            NULL,
            ' (' || faults.upstream_path || ':' || faults.upstream_line
            || coalesce(' in ' || nullif(faults.upstream_repo, repeated.repo), '') || ')'
        ),
        ', which is sensitive. Terraform',
        ' prints keys in addresses, so it refuses to plan.'
    ) AS message,
    CASE
        WHEN repeated.input IS NOT NULL
            THEN 'If ' || repeated.input || ' holds no secret, wrap it in nonsensitive(). Otherwise pass the'
                || ' secret through an input that the module does not repeat over.'
        WHEN faults.in_keys
            THEN 'Key the instances by plain names, and keep the secret among the values. If the keys are'
                || ' such names already, wrap just them in nonsensitive() and look the secret up by each.key.'
        ELSE 'If the keys, and whether there are any, reveal nothing, wrap just that part in'
            || ' nonsensitive() and look the secret up by each.key. Otherwise key by plain names.'
    END AS advice
FROM key_faults AS faults
INNER JOIN key_sites AS repeated ON faults.repetition_id = repeated.repetition_id
WHERE faults.kind = 'sensitive'
