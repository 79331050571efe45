-- Every finding says where it is, what will happen and what to do.
SELECT
    rule,
    repo,
    path,
    address
FROM findings
WHERE
    module_dir IS NULL OR path IS NULL OR line IS NULL OR address IS NULL
    OR coalesce(message, '') = '' OR coalesce(advice, '') = ''
    OR score IS NULL OR first_seen IS NULL
