-- One row per positional repetition that has a key to advise, or to advise against. Where a fix is
-- offered, that is the key of the fix, which has seen the values. Otherwise it is the best on paper.
-- A field that is not shown to name an instance by itself is_guess, and is not advised.
-- A key is_verified if its fix needs no flag: any other may meet values that were not seen.
WITH offered AS (
    SELECT DISTINCT
        facts.repetition_id,
        chosen.fields,
        chosen.is_map_key,
        chosen.is_added,
        chosen.for_each,
        facts.expression,
        fixes.status = 'available' AS is_verified
    FROM fix_key_facts AS chosen
    INNER JOIN fix_statuses AS fixes
        ON chosen.repo = fixes.repo AND chosen.module_dir = fixes.module_dir AND chosen.address = fixes.address
    INNER JOIN repetition_facts AS facts
        ON chosen.repo = facts.repo AND chosen.module_dir = facts.module_dir AND chosen.address = facts.address
    WHERE chosen.with_callers = fixes.with_callers
        AND fixes.status <> 'declined'
        AND fixes.rule IN ('index-drift', 'positional-key')
),

doubted AS (
    -- The fixer found elements that come from a resource.
    SELECT DISTINCT facts.repetition_id
    FROM fix_statuses AS fixes
    INNER JOIN repetition_facts AS facts
        ON fixes.repo = facts.repo AND fixes.module_dir = facts.module_dir AND fixes.address = facts.address
    WHERE fixes.reason = 'unknown-key' AND fixes.awaits_apply
),

applied AS (
    -- The repetitions of root modules that nothing calls. Their variables are known before any plan.
    SELECT facts.repetition_id
    FROM repetition_facts AS facts
    INNER JOIN (
        SELECT repo, module_dir FROM block_facts
        WHERE kind = 'provider'
        EXCEPT
        SELECT repo, module_dir FROM library_facts
        EXCEPT
        SELECT target_repo, target_dir FROM module_calls
    ) AS roots ON facts.repo = roots.repo AND facts.module_dir = roots.module_dir
),

compared AS (
    SELECT
        best.* EXCLUDE (repetition_id, fields, obstacle),
        coalesce(best.obstacle, if(doubted.repetition_id IS NOT NULL AND best.fields = '[]', 'maybe_after_apply', NULL)) AS obstacle,
        coalesce(offered.repetition_id, best.repetition_id) AS repetition_id,
        -- A list that is made of one field, and names the instances, has its keys as elements.
        from_json(coalesce(offered.fields, if(best.is_read_whole AND best.identifies AND best.reference_fields = '[]', '[]', best.fields)), '["VARCHAR"]')
            AS fields,
        coalesce(offered.is_map_key, FALSE) AS is_map_key,
        coalesce(offered.is_added, FALSE) AS is_added,
        offered.for_each,
        coalesce(offered.is_verified, FALSE) AS is_verified,
        offered.repetition_id IS NULL AS is_on_paper,
        -- Where no list sets the count, the fix may take its keys from any of those that are read.
        is_on_paper OR coalesce(
            offered.fields = best.fields AND best.is_counted
            AND contains(offered.for_each || offered.expression, best.collection) IS NOT FALSE
            AND (starts_with(offered.for_each, 'zipmap(') AND ends_with(offered.for_each, ', ' || best.collection || ')')) IS NOT TRUE,
            FALSE
        ) AS is_best
    FROM key_facts AS best
    LEFT JOIN doubted ON best.repetition_id = doubted.repetition_id
    FULL JOIN offered ON best.repetition_id = offered.repetition_id
)

SELECT
    repetition_id,
    fields,
    is_map_key,
    is_added,
    (is_best AND is_trimmed AND NOT (is_map_key OR is_added)) IS TRUE AS needs_trimming,
    CASE
        -- The fix may key by elements that have no spaces today.
        WHEN needs_trimming AND NOT regexp_matches(for_each, 'trim|chomp') THEN NULL
        -- It may also key by a parallel list, whose elements are not those that the advice describes.
        WHEN is_best AND regexp_full_match(compared.collection, '(var|local)\.[\w-]+')
            AND NOT (is_map_key OR is_added OR contains(for_each, compared.collection)) THEN NULL
        ELSE for_each
    END AS for_each,
    is_on_paper,
    is_verified,
    coalesce(is_on_paper AND is_paired, FALSE) AS is_paired,
    coalesce(is_best AND is_as_read AND NOT is_map_key AND NOT is_added, FALSE) AS is_as_read,
    if(is_best, argument, NULL) AS argument,
    coalesce(only_selects, FALSE) AS only_selects,
    if(is_best, collection, NULL) AS collection,
    is_on_paper AND NOT is_counted AS is_of_second_list,
    coalesce(words(fed_arguments), []) AS fed_arguments,
    coalesce(words(derived_arguments), []) AS derived_arguments,
    coalesce(is_chunked, FALSE) AS is_chunked,
    coalesce(identifies, FALSE) AS identifies,
    (is_best AND identifies) IS NOT TRUE AS may_repeat,
    list_intersect(fields, from_json(nullable_fields, '["VARCHAR"]')) AS nullable_fields,
    coalesce(is_best AND is_setting, FALSE) AS is_setting,
    list_has_any(from_json(reference_fields, '["VARCHAR"]'), if(fields = [], [''], fields)) IS TRUE
    AND NOT (is_map_key OR is_added) AS is_reference,
    -- A local value may join or multiply lists, and so repeat a name that is unique in each.
    is_on_paper AND fields <> []
    AND (is_enough AND compared.is_as_read AND NOT is_reference AND compared.collection LIKE 'var.%') IS NOT TRUE AS is_guess,
    CASE WHEN is_on_paper OR (is_best AND is_added AND is_map_key) THEN
        CASE obstacle
            -- Another caller may pass elements that are known.
            WHEN 'after_apply' THEN if(compared.collection LIKE 'var.%', 'may be', 'is') || ' known only after apply'
            WHEN 'sensitive' THEN 'is sensitive'
            WHEN 'position' THEN 'holds a position itself'
            WHEN 'maybe_secret' THEN 'may be secret'
            WHEN 'maybe_after_apply' THEN if(
                compared.collection LIKE 'var.%' AND repetition_id IN (SELECT applied.repetition_id FROM applied),
                NULL, 'may be known only after apply'
            )
        END
    END AS unusable_because
FROM compared
