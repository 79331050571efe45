-- A read of id on a resource type that has none.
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
        'This reads the id of ', target, ', but ', target_type, ' has no id. The plan fails or,',
        ' inside try() or lookup(), always takes the fallback.', caveat
    ) AS message,
    CASE
        WHEN len(identity) = 1 THEN 'Read ' || identity[1] || ' instead.'
        WHEN len(identity) > 1
            THEN 'Read ' || listing(identity) || ' instead, which together identify it.'
        ELSE 'Read the attribute that identifies it instead; the provider''s page lists them.'
    END AS advice
FROM id_reads
WHERE NOT has_id AND (NOT may_reach_an_id OR (target_repo = repo AND target_dir = module_dir))
