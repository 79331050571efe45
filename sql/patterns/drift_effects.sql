-- One row per repetition that a shifted position can harm, with what the next such edit would do.
-- A list passed to a third-party module counts as one, with is_call.
-- A known impact decides; without one, the provider's word on the shifted arguments does.
WITH shifted_sources AS (
    SELECT * FROM positional_sources
    UNION ALL
    SELECT * FROM positional_values
),

drivers AS (
    SELECT DISTINCT repetition_id FROM dependence_facts
    WHERE role = 'driver'
),

shifted_arguments AS (
    SELECT
        sources.repetition_id,
        list(DISTINCT top_argument(sources.argument) ORDER BY top_argument(sources.argument))
        FILTER (WHERE sources.argument IS NOT NULL) AS arguments,
        CASE
            WHEN bool_or(arguments.on_change = 'replace') THEN 'replace'
            WHEN bool_and(coalesce(arguments.on_change = 'update', FALSE))
                FILTER (WHERE sources.argument IS NOT NULL) THEN 'update'
            ELSE 'unknown'
        END AS on_change,
        -- Servers placed round-robin in the subnets of a block do not follow it.
        bool_and(sources.kind = 'block' AND NOT facts.is_placed_round_robin) AS only_follows,
        bool_and(sources.kind = 'outside' OR sources.how = 'paired') AS is_inferred,
        -- A fixed number of a list that the provider fills in, such as DKIM tokens: nobody edits it.
        bool_and(
            sources.kind = 'outside'
            AND drivers.repetition_id IS NULL
            AND split_part(sources.name, '.', 1) IN (SELECT provider_types.type FROM provider_types)
        ) AS is_unedited
    FROM shifted_sources AS sources
    INNER JOIN repetition_facts AS facts ON sources.repetition_id = facts.repetition_id
    LEFT JOIN drivers ON sources.repetition_id = drivers.repetition_id
    LEFT JOIN provider_arguments AS arguments
        ON facts.type = arguments.type AND top_argument(sources.argument) = arguments.argument
    GROUP BY sources.repetition_id
),

replaced_holdings AS (
    SELECT
        worst.repetition_id,
        max(types.holds) AS holds
    FROM (
        SELECT
            repetition_id,
            unnest(words(replaced_types)) AS type
        FROM worst_impacts
    ) AS worst
    INNER JOIN provider_types AS types ON worst.type = types.type
    GROUP BY worst.repetition_id
),

subjects AS (
    SELECT
        repeated.*,
        shifted.* EXCLUDE (repetition_id),
        types.holds,
        FALSE AS is_call
    FROM classified_repetitions AS repeated
    INNER JOIN shifted_arguments AS shifted ON repeated.repetition_id = shifted.repetition_id
    LEFT JOIN provider_types AS types ON repeated.type = types.type
    WHERE repeated.has_state
    UNION ALL BY NAME
    SELECT
        *,
        TRUE AS is_call
    FROM passed_lists
),

effects AS (
    SELECT
        repeated.* EXCLUDE (is_unedited, on_change, holds),
        coalesce(repeated.is_unedited, FALSE) AS is_unedited,
        repeated.is_call AND repeated.blocks IS NULL AS is_unseen,
        coalesce(worst.does_harm AND NOT worst.in_example, FALSE) AS is_measured,
        CASE
            WHEN worst.needless_replaced > 0 THEN 'replace'
            WHEN worst.needless_updated > 0 AND worst.undetermined = 0 THEN 'update'
            ELSE repeated.on_change
        END AS on_change,
        -- Where a call's replacements are known, blocks that are only updated put no data at risk.
        coalesce(
            replaced_holdings.holds, if(repeated.is_call AND worst.needless_replaced > 0, NULL, repeated.holds)
        ) AS holds,
        CASE
            WHEN worst.does_harm THEN worst.in_production AND NOT worst.in_example
            ELSE is_production(repeated.module_dir)
        END AS in_production,
        -- Replacing a null_resource destroys nothing, so it weighs as an update does.
        if(worst.replaced_types = 'null_resource', worst.needless_replaced, 0) AS rerun,
        if(is_measured, worst.needless_replaced - rerun, 0) AS needless_replaced,
        if(is_measured, worst.needless_updated + worst.undetermined + rerun, 0) AS needless_changed
    FROM subjects AS repeated
    LEFT JOIN worst_impacts AS worst ON repeated.repetition_id = worst.repetition_id
    LEFT JOIN replaced_holdings ON repeated.repetition_id = replaced_holdings.repetition_id
)

SELECT
    *,
    CASE
        WHEN is_spread OR is_unedited THEN 'low'
        WHEN on_change = 'update' THEN if(holds IS NULL AND NOT in_production, 'low', 'medium')
        WHEN on_change = 'unknown' THEN 'medium'
        WHEN holds IS NOT NULL AND in_production AND is_measured THEN 'critical'
        WHEN holds IS NOT NULL OR needless_replaced >= if(in_production, 2, 3) THEN 'high'
        ELSE 'medium'
    END AS severity,
    CASE WHEN is_unedited OR is_unseen THEN 'low' WHEN is_inferred THEN 'medium' ELSE 'high' END AS confidence
FROM effects
