-- One row per literal that nobody has a reason to shift. One that only counts up is such a list if
-- it sizes nothing and no block comes round it again: it then says no more than the index does.
WITH sizes AS (
    SELECT
        repetition_id,
        if(count(most) = count(*), max(most), NULL) AS most
    FROM size_facts
    GROUP BY repetition_id
)

SELECT origin_repo, path, line, name FROM closed_lists
UNION
SELECT
    lists.origin_repo,
    lists.path,
    lists.line,
    lists.name
FROM numbering_lists AS lists
INNER JOIN repetition_sources AS sources
    ON lists.origin_repo = sources.origin_repo AND lists.path = sources.origin_path
        AND lists.line = sources.origin_line AND lists.name = sources.name
LEFT JOIN repetition_facts AS facts ON sources.repetition_id = facts.repetition_id
LEFT JOIN sizes ON sources.repetition_id = sizes.repetition_id
GROUP BY lists.origin_repo, lists.path, lists.line, lists.name
-- What a list sizes within a third-party module is not recorded.
HAVING bool_and((
    facts.repetition_id IS NOT NULL AND sources.role <> 'driver' AND (sources.how = 'index' OR sizes.most <= sources.elements)
) IS TRUE)
