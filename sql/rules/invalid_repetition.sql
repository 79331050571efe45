-- A count or for_each that Terraform refuses, for any values or for an environment's own.
WITH explanations (refusal, problem, advice) AS (
    VALUES
    ('both arguments', 'The block has both count and for_each', 'Keep for_each, and move the condition into it as a filter.'),
    ('list', 'for_each is given a list, and takes only a map or a set of strings', 'Wrap a list of strings in toset(), or build a map keyed by each element''s name.'),
    ('set of non-strings', 'for_each is given a set whose elements are not strings', 'Convert numbers with tostring(), or build a map keyed by each element''s name.'),
    ('duplicate keys', 'Two elements give the same key', 'Remove the duplicate, or add to the key what tells the two apart.'),
    ('negative', 'The count is negative', 'Bound it with max(0, ...).'),
    ('fractional', 'The count is not a whole number', 'Round it with ceil() or floor().')
),

refusals AS (
    SELECT
        repetition_id,
        NULL AS place,
        CASE
            WHEN has_both THEN if(construct = 'for_each', 'both arguments', NULL)
            WHEN construct = 'count' THEN if(max_instances < 0, 'negative', NULL)
            -- An import block takes a list too.
            WHEN construct = 'dynamic' OR block_kind = 'import' THEN NULL
            WHEN certain_kind = 'list' THEN 'list'
            WHEN certain_kind = 'set' AND certain_element_kind IN ('number', 'bool', 'list', 'map')
                THEN 'set of non-strings'
        END AS refusal
    FROM repetition_facts
    UNION ALL
    SELECT
        repetition_id,
        root || coalesce(', ' || nullif(environment, 'default'), '') AS place,
        detail AS refusal
    FROM expansion_facts
    WHERE outcome = 'refused'
)

SELECT
    repeated.repo,
    repeated.module_dir,
    repeated.path,
    repeated.line,
    repeated.address,
    repeated.expression,
    repeated.repetition_id,
    'high' AS severity,
    'high' AS confidence,
    concat(
        explanations.problem, ' with the values of ' || nullif(refusals.place, repeated.module_dir),
        ', so the plan fails.'
    ) AS message,
    explanations.advice
FROM refusals
INNER JOIN explanations ON refusals.refusal = explanations.refusal
INNER JOIN repetition_facts AS repeated ON refusals.repetition_id = repeated.repetition_id
QUALIFY row_number() OVER (
    PARTITION BY refusals.repetition_id ORDER BY refusals.place NULLS FIRST, refusals.refusal
) = 1
