-- One row per repetition over a list whose longest value has one element. That tells it cannot shift
-- even where it cannot be evaluated. It is_empty if only an example gives it that element.
WITH lists AS (
    SELECT
        *,
        drives OR NOT bool_or(drives) OVER block AS decides,
        bool_or(elements = 1 AND name LIKE 'module.%' AND NOT in_example) OVER block AS is_called
    FROM ranked_collections
    WINDOW block AS (PARTITION BY repetition_id)
),

given AS (
    -- The inputs for which real code has a default or a value.
    SELECT DISTINCT
        inputs.repetition_id,
        inputs.preference
    FROM lists AS inputs
    INNER JOIN lists AS written
        ON inputs.repetition_id = written.repetition_id AND written.kind = 'literal' AND NOT written.in_example
    WHERE inputs.kind = 'input' AND (
        (inputs.name, inputs.path) = (written.name, written.path)
        OR starts_with(written.via || ' < ', inputs.via || ' < ')
        OR (written.name LIKE 'module.%' AND list_contains(string_split(written.via, ' < '), inputs.name))
    )
),

judged AS (
    SELECT
        lists.*,
        lists.decides AND lists.elements = 1 AS is_single,
        CASE
            WHEN lists.in_example AND (lists.is_called OR lists.kind = 'input') THEN TRUE
            WHEN NOT lists.decides THEN lists.kind <> 'file' AND (lists.kind <> 'literal' OR lists.elements <= 1)
            WHEN lists.kind = 'input' THEN given.preference IS NOT NULL
            -- Any other literal of one element may be joined to a second.
            ELSE lists.elements = 0 OR (lists.elements = 1 AND regexp_matches(lists.name, '^(var|module)\.'))
        END IS TRUE AS is_short
    FROM lists
    LEFT JOIN given ON lists.repetition_id = given.repetition_id AND lists.preference = given.preference
)

SELECT
    repetition_id,
    bool_and(in_example) FILTER (WHERE is_single) AS is_empty
FROM judged
WHERE repetition_id NOT IN (SELECT doubted_lists.repetition_id FROM doubted_lists)
GROUP BY repetition_id
HAVING
    bool_and(is_short)
    -- Two variables, or two literals in one argument, are parts of one list.
    AND count(DISTINCT regexp_extract(via, 'var\.[\w-]+')) FILTER (WHERE is_single) = 1
    AND count(*) FILTER (WHERE is_single) = count(DISTINCT name || ' ' || path) FILTER (WHERE is_single)
