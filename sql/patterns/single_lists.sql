-- One row per repetition to which every call passes a literal of one element, and no list that is
-- not written out. That tells it cannot shift even where it cannot be evaluated.
WITH passed AS (
    SELECT
        repetition_id,
        list(name) AS names,
        string_agg(via, ' < ') AS way_back
    FROM ranked_collections
    WHERE kind = 'literal' AND elements = 1 AND name LIKE 'module.%' AND NOT in_example
    GROUP BY repetition_id
    -- Two literals in one argument are parts of one list.
    HAVING count(*) = count(DISTINCT name || ' ' || path)
)

SELECT passed.repetition_id
FROM passed
INNER JOIN ranked_collections AS lists ON passed.repetition_id = lists.repetition_id
GROUP BY passed.repetition_id
HAVING bool_and((
    lists.in_example
    OR lists.elements = 0
    OR (lists.elements = 1 AND list_contains(passed.names, lists.name))
    OR (lists.kind = 'input' AND list_contains(string_split(passed.way_back, ' < '), lists.name))
) IS TRUE)
