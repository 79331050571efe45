-- A read of id on a resource type or data source that has none.
SELECT DISTINCT
    repo,
    module_dir,
    path,
    line,
    address,
    target AS discriminator,
    target || '.id' AS expression,
    'high' AS severity,
    if(caveat IS NULL AND NOT may_reach_an_id, 'high', 'low') AS confidence,
    concat(
        'This reads the id of ', target, ', but ', if(is_data, 'the data source ', ''), target_type,
        ' has no id. The plan fails or, inside try() or lookup(), always takes the fallback.', caveat
    ) AS message,
    CASE
        WHEN len(identity) = 1 THEN 'Read ' || identity[1] || ' instead.'
        WHEN len(identity) > 1
            THEN 'Read ' || listing(identity) || ' instead, which together identify it.'
        ELSE 'No attribute is known to identify it. Read the one whose value you need or, if the'
            || ' reference only orders the two, use depends_on.'
    END AS advice
FROM id_reads
WHERE NOT target_has_id AND (NOT may_reach_an_id OR (target_repo = repo AND target_dir = module_dir))
