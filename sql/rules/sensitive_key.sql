-- A for_each whose value is sensitive. Sensitive values under plain keys are fine.
SELECT
    repeated.repo,
    repeated.module_dir,
    repeated.path,
    repeated.line,
    repeated.address,
    repeated.expression,
    repeated.repetition_id,
    'high' AS severity,
    if(faults.confirmed, 'high', 'medium') AS confidence,
    concat(
        'The for_each value derives from ', faults.subject, ', which is sensitive. Terraform',
        ' prints keys in addresses, so it refuses to plan.'
    ) AS message,
    if(
        faults.in_keys,
        'Key the instances by plain names, and keep the secret among the values. If the keys are'
        || ' such names already, wrap just them in nonsensitive() and look the secret up by each.key.',
        'If the keys, and whether there are any, reveal nothing, wrap just that part in'
        || ' nonsensitive() and look the secret up by each.key. Otherwise key by plain names.'
    ) AS advice
FROM key_faults AS faults
INNER JOIN repetition_facts AS repeated ON faults.repetition_id = repeated.repetition_id
WHERE faults.kind = 'sensitive'
