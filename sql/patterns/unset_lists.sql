-- One row per repetition whose positions come only from variables that are empty by default, and that
-- no call, example or variables file sets. It cannot shift today, whatever its count is.
SELECT lists.repetition_id
FROM ranked_collections AS lists
LEFT JOIN repetition_sources AS defaults
    ON lists.repetition_id = defaults.repetition_id AND lists.name = defaults.name AND lists.path = defaults.origin_path
        AND defaults.kind = 'literal' AND defaults.elements = 0
WHERE lists.repetition_id NOT IN (SELECT doubted_lists.repetition_id FROM doubted_lists)
    AND lists.repetition_id NOT IN (
        SELECT sources.repetition_id FROM repetition_sources AS sources
        WHERE sources.elements > 0 OR sources.kind IN ('block', 'file', 'outside')
    )
GROUP BY lists.repetition_id
HAVING bool_and(lists.name LIKE 'var.%' AND defaults.name IS NOT NULL AND coalesce(lists.elements, 0) = 0)
