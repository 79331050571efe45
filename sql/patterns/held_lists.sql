-- One row per repetition whose written lists a validation holds to one element, so that nobody can
-- put a second before it. An element that is written beside them does not count.
WITH lists AS (
    SELECT * FROM ranked_collections
    WHERE kind IN ('literal', 'file', 'input')
),

variables AS (
    SELECT
        lists.repetition_id,
        list(lists.via || ' < ') AS routes
    FROM lists
    INNER JOIN block_facts AS blocks ON lists.repo = blocks.repo AND lists.path = blocks.path AND lists.name = blocks.address
    WHERE blocks.is_held_to_one
    GROUP BY lists.repetition_id
),

judged AS (
    SELECT
        lists.*,
        len(list_filter(variables.routes, LAMBDA route: starts_with(lists.via || ' < ', route))) > 0 AS is_held,
        -- An inner variable that only passes the list on.
        len(list_filter(variables.routes, LAMBDA route: starts_with(route, lists.via || ' < module.'))) > 0 AS is_on_route
    FROM lists
    INNER JOIN variables ON lists.repetition_id = variables.repetition_id
)

SELECT repetition_id FROM judged
GROUP BY repetition_id
HAVING
    bool_and((is_held OR is_on_route OR (elements <= 1 AND name LIKE 'local.%')) IS TRUE)
    AND bool_or(is_held AND drives)
