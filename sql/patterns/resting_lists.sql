-- One row per repetition with impacts: why no removal shifts anything with the inputs that were found,
-- where that is so.
WITH lone_by_default AS (
    -- Only the defaults of libraries give it values, and they make one instance.
    SELECT impacts.repetition_id
    FROM ranked_impacts AS impacts
    LEFT JOIN library_root_facts AS libraries ON impacts.repo = libraries.repo AND impacts.root = libraries.root
    LEFT JOIN size_facts AS sizes ON impacts.repetition_id = sizes.repetition_id AND impacts.root = sizes.root
    WHERE NOT impacts.in_example
    GROUP BY impacts.repetition_id
    HAVING bool_and((libraries.root IS NOT NULL AND sizes.most = 1) IS TRUE)
),

lone_everywhere AS (
    SELECT sizes.repetition_id
    FROM size_facts AS sizes
    INNER JOIN repetition_facts AS facts ON sizes.repetition_id = facts.repetition_id
    ANTI JOIN remotely_used_modules AS shared ON facts.repo = shared.repo AND facts.module_dir = shared.module_dir
    GROUP BY sizes.repetition_id
    HAVING bool_and(sizes.most IS NOT NULL) AND max(sizes.most) = 1
)

SELECT
    described.repetition_id,
    coalesce(CASE
        WHEN subjects.is_off OR subjects.is_off_in_calls THEN NULL
        WHEN overridden.may_fill OR described.unknown_reason LIKE 'the block has no instances%' IS NOT TRUE
            THEN overridden.described
    END, unread_callers.described) AS override,
    list_contains(unread_callers.roots, described.root) AND (described.repo, described.root) IN (
        SELECT (libraries.repo, libraries.root) FROM library_root_facts AS libraries
    ) AS is_stand_in,
    -- Only an example's own list does harm, and the real calls pass one element.
    (described.does_harm AND example_paths.path IS NOT NULL AND NOT (single_lists.is_empty OR subjects.is_call))
    IS TRUE AND override IS NULL AS overrules_example,
    CASE
        WHEN overrules_example THEN 'single'
        WHEN described.does_harm OR override IS NOT NULL THEN NULL
        WHEN described.is_known AND NOT described.in_example THEN if(in_use.longest > 1, 'harmless', 'single')
        WHEN single_lists.repetition_id IS NOT NULL OR subjects.max_instances = 1 THEN 'single'
        WHEN described.unknown_reason LIKE 'the block has no instances%' OR subjects.is_off OR subjects.is_off_in_calls
            THEN 'empty'
        -- A caller in another repository may fill it.
        WHEN unset_lists.repetition_id IS NOT NULL AND coalesce(in_use.longest, 0) = 0 THEN 'unset'
        WHEN instance_counts.most = 1 AND subjects.construct = 'count' AND NOT subjects.is_call
            AND doubted_lists.repetition_id IS NULL
            AND contains(described.unknown_reason, 'does not evaluate') IS NOT TRUE THEN 'harmless'
    END AS reason,
    reason = 'harmless' AND (instance_counts.most = 1 OR lone_by_default.repetition_id IS NOT NULL) AS is_lone,
    -- A plain number counts it, and not even an example sets that above one.
    (
        reason IS NULL AND override IS NULL AND NOT (described.does_harm OR subjects.is_sized_by_list OR subjects.is_call)
        AND described.repetition_id IN (SELECT lone_everywhere.repetition_id FROM lone_everywhere)
    ) IS TRUE AS is_never_raised,
    -- The one element may be a placeholder, for which the count makes no instance.
    (described.unknown_reason LIKE 'the block has no instances%' AND contains(subjects.gate, subjects.listed || '[0]'))
    IS TRUE AS has_placeholder,
    reason IN ('empty', 'unset') OR (reason = 'single' AND (single_lists.is_empty OR has_placeholder)) AS is_empty
FROM ranked_impacts AS described
INNER JOIN impact_summaries AS in_use ON described.repetition_id = in_use.repetition_id
LEFT JOIN single_lists ON described.repetition_id = single_lists.repetition_id
LEFT JOIN example_paths ON described.collection_path = example_paths.path
LEFT JOIN instance_counts ON described.repetition_id = instance_counts.repetition_id
LEFT JOIN lone_by_default ON described.repetition_id = lone_by_default.repetition_id
LEFT JOIN doubted_lists ON described.repetition_id = doubted_lists.repetition_id
LEFT JOIN overridden_inputs AS overridden ON described.repetition_id = overridden.repetition_id
LEFT JOIN unread_callers ON described.repetition_id = unread_callers.repetition_id
LEFT JOIN unset_lists ON described.repetition_id = unset_lists.repetition_id
LEFT JOIN drift_subjects AS subjects ON described.repetition_id = subjects.repetition_id
WHERE described.preference = 1
