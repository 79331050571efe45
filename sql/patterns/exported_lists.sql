-- One row per repetition that reads only lists which resources export, if by way of a variable.
-- A shuffle is no such list, since somebody writes what goes into it.
SELECT lists.repetition_id
FROM ranked_collections AS lists
GROUP BY lists.repetition_id
HAVING bool_or(lists.kind = 'outside') AND bool_and(CASE lists.kind
    WHEN 'outside' THEN NOT regexp_matches(lists.name, '^(data|module|random_shuffle)\.')
    WHEN 'input' THEN EXISTS (
        SELECT 1 FROM ranked_collections AS passed
        WHERE lists.repetition_id = passed.repetition_id AND passed.kind = 'outside' AND starts_with(passed.via, lists.via || ' < ')
    )
    ELSE lists.kind = 'block'
END)
