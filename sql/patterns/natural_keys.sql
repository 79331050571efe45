-- One row per positional repetition that reads its elements, with the part of the element that
-- would make the best key. That is what feeds the argument that identifies the resource.
WITH picks AS (
    SELECT
        sources.*,
        coalesce(list_contains(types.identity, top_argument(sources.argument)), FALSE)
        OR coalesce(types.id_copies = sources.argument, FALSE) AS identifies,
        regexp_matches(sources.argument, '(^|_)(name|identifier|key|bucket)$') AS is_name,
        arguments.on_change,
        arguments.required
    FROM positional_sources AS sources
    INNER JOIN repetition_facts AS facts ON sources.repetition_id = facts.repetition_id
    LEFT JOIN provider_types AS types ON facts.type = types.type
    LEFT JOIN provider_arguments AS arguments
        ON facts.type = arguments.type AND top_argument(sources.argument) = arguments.argument
    WHERE sources.role = 'pick' AND sources.kind <> 'block'
),

candidates AS (
    SELECT
        repetition_id,
        argument,
        field,
        bool_and(known_at_plan) AS known_at_plan,
        bool_or(sensitive) AS sensitive,
        -- We cannot see what every caller passes, and an ID is rarely known before apply.
        bool_or(
            kind IN ('input', 'outside')
            AND sounds_generated(if(field = '', name, field))
            AND NOT starts_with(name, 'data.')
        ) AS may_be_generated,
        bool_or(identifies) AS identifies,
        bool_or(is_name) AS is_name,
        bool_or(on_change = 'replace') AS replaces,
        bool_or(required) AS required
    FROM picks
    GROUP BY repetition_id, argument, field
)

SELECT
    repetition_id,
    argument,
    field,
    CASE
        WHEN NOT known_at_plan THEN 'is known only after apply'
        WHEN sensitive THEN 'is sensitive'
        WHEN may_be_generated THEN 'may be known only after apply'
    END AS unusable_because,
    identifies OR coalesce(is_name, FALSE) AS identifies,
    list_sort(list_distinct(
        list(field) FILTER (WHERE candidates.identifies AND field <> '' AND known_at_plan AND NOT sensitive)
        OVER (PARTITION BY repetition_id)
    )) AS identity_fields
FROM candidates
QUALIFY row_number() OVER (
    PARTITION BY repetition_id
    ORDER BY
        top_argument(argument) IN ('tags', 'labels', 'description', 'provisioner', 'connection'),
        unusable_because IS NOT NULL,
        candidates.identifies DESC,
        is_name DESC NULLS LAST,
        regexp_matches(field, '(^|[._])name$') DESC,
        replaces DESC NULLS LAST,
        required DESC NULLS LAST,
        argument, field
) = 1
