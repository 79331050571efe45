-- Every positional finding has a fix, or a reason with its code.
SELECT
    rule,
    repo,
    path,
    address
FROM findings
WHERE
    NOT stale
    AND rule IN ('index-drift', 'positional-key', 'positional-value')
    AND (fix_status IS NULL OR fix_note IS NULL OR (fix_status = 'declined') <> (fix_reason IS NOT NULL))
