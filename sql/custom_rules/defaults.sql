-- The rows of a user's rule, with the types and defaults of a built-in one.
SELECT
    found.repo::VARCHAR AS repo,
    coalesce(found.module_dir::VARCHAR, containing_folder(found.path::VARCHAR)) AS module_dir,
    found.path::VARCHAR AS path,
    found.line::INTEGER AS line,
    found.address::VARCHAR AS address,
    found.discriminator::VARCHAR AS discriminator,
    coalesce(found.severity::VARCHAR, 'medium') AS severity,
    coalesce(found.confidence::VARCHAR, 'medium') AS confidence,
    found.message::VARCHAR AS message,
    coalesce(found.advice::VARCHAR, $1) AS advice,
    found.expression::VARCHAR AS expression,
    repetitions.repetition_id
FROM custom_rows AS found
LEFT JOIN repetitions ON found.repetition_id::VARCHAR = repetitions.repetition_id::VARCHAR
