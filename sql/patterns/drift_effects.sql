-- One row per drift finding: its one explanation, from which its message, advice, picture, severity
-- and score are all made. It has the collection, the removal from it, and what that does.
-- A known impact decides; without one, the provider's word on the shifted arguments does.
WITH described AS (
    SELECT * FROM ranked_impacts
    WHERE preference = 1
),

resting_heads AS (
    -- What a removal does to the head of a chain includes what it does to those that follow.
    SELECT heads.repetition_id
    FROM chain_heads AS heads
    INNER JOIN resting_lists AS resting ON heads.head_id = resting.repetition_id
    WHERE resting.reason = 'single'
),

libraries AS (
    -- Those that no other audited repository calls either.
    SELECT * FROM library_facts
    EXCEPT
    SELECT target_repo, target_dir FROM module_calls
    WHERE target_repo <> repo
),

callers_lists AS (
    SELECT repetition_id FROM ranked_collections
    WHERE kind = 'input'
    UNION
    SELECT repetition_id FROM repetition_sources
    WHERE kind = 'input' AND position_decides IS NOT NULL
),

validations AS (
    -- Records made from a certificate's options serve nobody, whatever else they read by position.
    SELECT repetition_id FROM repetition_sources
    WHERE role = 'driver' AND contains(name, '.domain_validation_options')
),

retention AS (
    SELECT
        subjects.repetition_id,
        facts.outcome,
        facts.setting
    FROM drift_subjects AS subjects
    INNER JOIN retention_facts AS facts
        ON subjects.repo = facts.repo AND subjects.module_dir = facts.module_dir AND subjects.address = facts.address
),

guarded AS (
    SELECT subjects.repetition_id
    FROM drift_subjects AS subjects
    INNER JOIN block_facts AS blocks
        ON subjects.repo = blocks.repo AND subjects.module_dir = blocks.module_dir AND subjects.address = blocks.address
    WHERE blocks.prevents_destroy
),

resized AS (
    SELECT subjects.repetition_id
    FROM drift_subjects AS subjects
    INNER JOIN dependence_facts AS lengths ON subjects.repetition_id = lengths.repetition_id AND lengths.role = 'length'
    INNER JOIN provider_arguments AS known ON subjects.type = known.type AND top_argument(lengths.argument) = known.argument
    WHERE known.on_change = 'replace' AND list_contains(words(subjects.ignored_arguments), known.argument) IS NOT TRUE
),

ranges AS (
    -- A pool whose instances each have an address range, as subnets do, is not interchangeable.
    SELECT repetition_id FROM drift_subjects
    WHERE is_spread AND NOT only_follows AND regexp_matches(numbered_arguments, 'cidr_(block|range)\b|address_prefix')
),

replaced_holdings AS (
    SELECT
        replaced.repetition_id,
        max(types.holds) FILTER (WHERE (own.writes_data AND own.type = replaced.type) IS NOT TRUE) AS holds
    FROM (
        SELECT
            repetition_id,
            unnest(words(replaced_types)) AS type
        FROM described
    ) AS replaced
    INNER JOIN provider_types AS types ON replaced.type = types.type
    INNER JOIN drift_subjects AS own ON replaced.repetition_id = own.repetition_id
    GROUP BY replaced.repetition_id
),

effects AS (
    SELECT
        subjects.* EXCLUDE (on_change, holds, keeps_objects),
        removal,
        edited,
        caveat,
        -- A fixed number of a list that a provider fills in. Another state's outputs are somebody's.
        (
            edited.kind = 'outside'
            AND (NOT subjects.is_sized_by_list OR (subjects.max_instances IS NOT NULL AND NOT subjects.growable))
            AND NOT (subjects.is_validation OR subjects.is_call)
            AND regexp_matches(edited.name, '^(data\.)?[a-z0-9]+_[\w-]+\.')
            AND (subjects.only_follows OR edited.name NOT LIKE 'data.%')
            AND NOT regexp_matches(edited.name, '^data\.(terraform_remote_state|tfe_outputs)\.')
        ) IS TRUE AS is_unedited,
        subjects.is_call AND subjects.blocks IS NULL AS is_unseen,
        (edited.repo, edited.path, edited.name) IN (
            SELECT (variables.repo, variables.path, variables.address) FROM block_facts AS variables
            WHERE variables.has_fixed_length
        ) AS has_fixed_length,
        coalesce(removal.does_harm AND NOT (removal.in_example OR removal.is_idle OR resting.is_stand_in IS TRUE), FALSE) AS is_measured,
        -- A default that is empty or off says nothing of what callers out of sight pass.
        (
            resting.is_empty AND libraries.repo IS NOT NULL AND NOT subjects.is_call AND (subjects.is_off OR subjects.is_off_in_calls) IS NOT TRUE
            AND (callers_lists.repetition_id IS NOT NULL OR resting.reason = 'empty')
        ) IS TRUE AS awaits_callers,
        CASE
            WHEN awaits_callers THEN NULL
            WHEN resting.reason IS NOT NULL THEN resting.reason
            WHEN subjects.only_follows AND resting_heads.repetition_id IS NOT NULL AND NOT removal.does_harm
                AND resting.override IS NULL THEN 'single'
        END AS at_rest,
        resting.override,
        -- A second element changes the length, and so replaces the only instance.
        (at_rest = 'single' AND NOT resting.is_empty AND subjects.repetition_id IN (SELECT resized.repetition_id FROM resized))
        IS TRUE AS is_replaced_by_growth,
        resting.is_empty,
        resting.is_lone,
        resting.is_never_raised,
        resting.overrules_example,
        coalesce(if(subjects.only_follows, heads.head_id, NULL), subjects.repetition_id)
        IN (SELECT held_lists.repetition_id FROM held_lists)
        OR (caveat.kind = 'same name') IS TRUE AS is_held,
        subjects.repetition_id IN (SELECT ranges.repetition_id FROM ranges) AS has_own_range,
        (subjects.only_follows AND subjects.followed['repetition_id'] IN (SELECT ranges.repetition_id FROM ranges)) IS TRUE
            AS follows_ranges,
        -- The figures count only blocks that follow it, so they do not say what a shift does to its own.
        (
            subjects.on_change = 'replace' AND subjects.type IS NOT NULL AND NOT subjects.is_call AND removal.needless_replaced = 0
            AND removal.needless_updated > 0 AND NOT list_contains(words(removal.updated_types), subjects.type)
        ) IS TRUE AS only_updates_others,
        CASE
            WHEN subjects.is_inert AND subjects.on_change = 'replace'
                AND coalesce(removal.replaced_types = 'null_resource' AND removal.needless_updated = 0, TRUE)
                THEN 'inert'
            WHEN removal.needless_replaced > 0 THEN 'replace'
            WHEN removal.needless_updated > 0 AND removal.undetermined = 0 AND NOT only_updates_others THEN 'update'
            WHEN followers.is_untouched AND NOT coalesce(removal.does_harm, FALSE) THEN 'none'
            -- All that changes is hidden from the plan.
            WHEN resting.reason = 'harmless' AND removal.is_known AND subjects.on_change = 'update'
                AND list_has_any(subjects.arguments, words(subjects.ignored_arguments)) THEN 'ignored'
            WHEN followers.is_only_updated THEN 'update'
            -- The figures show updates of this type and no replacement, but some are in doubt.
            WHEN removal.needless_updated > 0 AND subjects.on_change = 'replace'
                AND list_contains(words(removal.updated_types), subjects.type) THEN 'unknown'
            WHEN module_holdings.holds IS NOT NULL AND subjects.on_change = 'unknown' AND NOT removal.is_known
                THEN 'replace'
            ELSE subjects.on_change
        END AS effect,
        -- Where others change, those that ignore_changes covers are no part of the finding.
        if(
            effect = 'ignored' OR list_has_all(words(subjects.ignored_arguments), subjects.arguments),
            [], coalesce(words(subjects.ignored_arguments), [])
        ) AS hidden_arguments,
        (followers.is_contingent AND NOT coalesce(removal.does_harm, FALSE)) IS TRUE AS is_contingent,
        effect = 'replace'
        AND (removal.needless_replaced > 0 AND NOT list_contains(words(removal.replaced_types), subjects.type))
        IS NOT TRUE AS replaces_own,
        -- prevent_destroy refuses the whole plan, so nothing is lost.
        replaces_own AND subjects.repetition_id IN (SELECT guarded.repetition_id FROM guarded) AS is_refused,
        if(replaces_own, retention.outcome, NULL) AS data_outcome,
        retention.setting AS data_setting,
        if(removal.needless_replaced > 0, removal.keeps_objects, subjects.keeps_objects OR in_use.keeps_objects) IS TRUE
        AND effect = 'replace' AS keeps_objects,
        CASE
            WHEN subjects.is_validation OR subjects.repetition_id IN (SELECT validations.repetition_id FROM validations)
                THEN NULL
            -- A server whose volumes go with it holds data, though its type need not.
            WHEN data_outcome = 'deleted' THEN 'data'
            -- Where the replacements are known, what is only updated puts no data at risk.
            WHEN removal.needless_replaced > 0 THEN replaced_holdings.holds
            ELSE coalesce(subjects.holds, if(effect = 'replace', module_holdings.holds, NULL))
        END AS holds,
        subjects.holds IS NULL AND subjects.type IS NOT NULL AND removal.needless_replaced > 0
        AND coalesce(data_outcome, '') <> 'deleted' AS only_followers_hold,
        coalesce(in_use.may_harm_production, FALSE)
        OR if(is_measured, removal.in_production, is_production(subjects.module_dir)) AS in_production,
        -- Replacing a null_resource destroys nothing, so it weighs as an update does.
        if(removal.replaced_types = 'null_resource' OR removal.keeps_objects, removal.needless_replaced, 0)
            AS rerun,
        if(is_measured, removal.needless_replaced - rerun, 0) AS needless_replaced,
        if(is_measured, removal.needless_updated + removal.undetermined + rerun, 0) AS needless_changed
    FROM drift_subjects AS subjects
    LEFT JOIN described AS removal ON subjects.repetition_id = removal.repetition_id
    LEFT JOIN edited_collections AS edited ON subjects.repetition_id = edited.repetition_id
    LEFT JOIN drift_caveats AS caveat ON subjects.repetition_id = caveat.repetition_id
    LEFT JOIN impact_summaries AS in_use ON subjects.repetition_id = in_use.repetition_id
    LEFT JOIN resting_lists AS resting ON subjects.repetition_id = resting.repetition_id
    LEFT JOIN resting_heads ON subjects.repetition_id = resting_heads.repetition_id
    LEFT JOIN libraries ON subjects.repo = libraries.repo AND subjects.module_dir = libraries.module_dir
    LEFT JOIN callers_lists ON subjects.repetition_id = callers_lists.repetition_id
    LEFT JOIN chain_heads AS heads ON subjects.repetition_id = heads.repetition_id
    LEFT JOIN retention ON subjects.repetition_id = retention.repetition_id
    LEFT JOIN module_holdings ON subjects.repetition_id = module_holdings.repetition_id
    LEFT JOIN replaced_holdings ON subjects.repetition_id = replaced_holdings.repetition_id
    LEFT JOIN drift_followers AS followers ON subjects.repetition_id = followers.repetition_id
),

led AS (
    -- The followers whose leader has a finding: in their module, or for the same removal in another.
    SELECT repetition_id FROM effects
    WHERE only_follows AND repetition_id IN (SELECT chain_heads.repetition_id FROM chain_heads)
    UNION
    SELECT follower.repetition_id
    FROM effects AS follower
    INNER JOIN chain_heads AS heads ON follower.repetition_id = heads.repetition_id
    INNER JOIN effects AS head ON heads.head_id = head.repetition_id
    WHERE follower.construct = 'for_each' AND follower.is_sized_by_block AND head.needless_replaced > follower.needless_replaced
    UNION
    SELECT follower.repetition_id
    FROM effects AS follower
    INNER JOIN effects AS leader ON follower.followed['repetition_id'] = leader.repetition_id
    WHERE follower.repo = leader.repo AND follower.removal['root'] = leader.removal['root']
        AND follower.removal['collection'] = leader.removal['collection']
        AND leader.needless_replaced > follower.needless_replaced
        AND (follower.only_follows OR follower.module_dir <> leader.module_dir)
),

read_by_index AS (
    SELECT leader_id AS repetition_id FROM leader_facts
    UNION
    SELECT target_repetition_id FROM read_facts
    WHERE fixed_index IS NOT NULL AND target_repetition_id IS NOT NULL AND attribute IS DISTINCT FROM 'id'
),

rated AS (
    SELECT
        *,
        is_spread AND (
            names_instances OR has_own_range OR follows_ranges OR data_outcome IN ('detached', 'undecided')
            OR (holds = 'data' AND effect = 'replace')
        ) IS NOT TRUE AS is_interchangeable,
        coalesce(
            is_interchangeable OR is_unedited OR keeps_objects OR edited.is_closed OR at_rest IS NOT NULL
            OR effect IN ('provision', 'inert') OR caveat.kind = 'undeclared' OR (caveat.kind = 'unread' AND holds IS NULL),
            FALSE
        ) AS is_minor,
        CASE
            WHEN is_held THEN 'info'
            -- Nobody edits what a resource exports, and the advice is to keep the count.
            WHEN is_unedited AND repetition_id IN (SELECT exported_lists.repetition_id FROM exported_lists) THEN 'info'
            -- A list that is empty today may be filled.
            WHEN is_empty AND holds = 'data' AND effect = 'replace' AND NOT is_spread THEN 'medium'
            -- An only instance still takes whichever element comes first.
            WHEN is_lone AND (holds = 'data' OR data_outcome IS NOT NULL) AND effect = 'replace' AND NOT keeps_objects
                THEN 'medium'
            WHEN is_replaced_by_growth AND NOT (keeps_objects OR is_spread) AND path NOT IN (SELECT example_paths.path FROM example_paths)
                THEN 'medium'
            WHEN is_minor THEN 'low'
            WHEN path IN (SELECT example_paths.path FROM example_paths) AND NOT is_measured THEN 'low'
            WHEN effect = 'replace' AND acts_locally AND coalesce(removal.replaced_types = type, TRUE)
                AND NOT in_production THEN 'low'
            WHEN effect = 'update' AND list_has_all(['tags', 'labels', 'description'], arguments) THEN 'low'
            WHEN effect = 'update' AND list_has_any(['address_prefixes', 'address_space', 'ip_cidr_range'], arguments)
                THEN 'medium'
            WHEN effect = 'update' THEN if(coalesce(holds, own_address) IS NULL AND NOT in_production, 'low', 'medium')
            WHEN effect = 'ignored' THEN if(holds IS NULL AND only_follows, 'low', 'medium')
            WHEN effect = 'unknown' OR is_contingent OR awaits_callers OR is_never_raised OR caveat.kind = 'unread' OR caveat.is_idle THEN 'medium'
            WHEN only_updates_others AND is_measured THEN 'medium'
            WHEN is_refused OR (is_measured AND removal.protected_blocks IS NOT NULL)
                THEN if(needless_replaced >= if(removal.in_production, 2, 3), 'high', 'medium')
            WHEN holds IS NOT NULL AND is_measured AND removal.in_production
                -- Logs that expire would be lost anyway.
                THEN if(data_outcome = 'expires' AND removal.replaced_types = type, 'high', 'critical')
            -- The head of the chain answers for how many are replaced.
            WHEN holds IS NULL AND repetition_id IN (SELECT led.repetition_id FROM led) THEN 'medium'
            WHEN holds IS NOT NULL OR needless_replaced >= if(removal.in_production, 2, 3) THEN 'high'
            ELSE 'medium'
        END AS severity,
        CASE
            WHEN is_unedited OR is_unseen OR caveat.kind IN ('undeclared', 'unread') THEN 'low'
            WHEN is_inferred OR caveat.kind = 'passed' THEN 'medium'
            ELSE 'high'
        END AS confidence
    FROM effects
    -- A caller that passes one element has nothing to reorder, and nothing to mend.
    WHERE NOT (is_call AND at_rest IS NOT DISTINCT FROM 'single')
        AND is_switched IS NOT TRUE
        AND effect <> 'none'
        -- Triggers that hold all that it reads run every provisioner again, whatever the keys are.
        AND (effect = 'provision' AND (shared_triggers = 'lists' OR (only_follows AND shared_triggers IS NOT NULL)))
        IS NOT TRUE
        -- Every apply replaces them all, so only what reads them by index needs other keys.
        AND (always_reruns AND repetition_id NOT IN (SELECT read_by_index.repetition_id FROM read_by_index)) IS NOT TRUE
)

-- A follower that loses nothing, and has no list of its own to lengthen, is no worse than a
-- head to which as much happens.
SELECT
    rated.* REPLACE (
        if(
            severity_order(head.severity) < severity_order(rated.severity) AND rated.holds IS NULL
            AND (head.at_rest IS NOT NULL OR (head.effect IN ('replace', rated.effect) AND NOT head.keeps_objects))
            AND rated.joined_pools IS NULL AND (rated.only_follows OR NOT (rated.is_sized_by_list OR rated.is_measured)),
            head.severity, rated.severity
        ) AS severity,
        struct_update(rated.caveat, sentence := concat(
            rated.caveat['sentence'],
            if(rated.overrules_example, ' Outside examples the list has at most one element, so nothing can shift yet.', ''),
            if(rated.is_lone OR rated.is_never_raised, ' No known environment has a second instance, though an insertion may change the first.', ''),
            CASE
                WHEN rated.is_refused OR rated.keeps_objects THEN NULL
                WHEN rated.data_outcome = 'detached'
                    THEN ' Their inline volumes are left behind, detached, and the new instances get new ones.'
                WHEN rated.data_outcome = 'undecided'
                    THEN ' Their inline volumes are deleted too if ' || rated.data_setting || ' is true, which is not known.'
                WHEN rated.holds IS DISTINCT FROM 'data' THEN NULL
                WHEN rated.data_outcome = 'copied'
                    THEN ' The data can be restored from a final snapshot, because ' || rated.data_setting || '.'
                WHEN rated.data_outcome = 'refused'
                    THEN ' The apply fails before any data is lost, because ' || rated.data_setting || '.'
                WHEN rated.data_outcome = 'refused unless empty'
                    THEN ' If one still holds data, the apply fails instead of deleting it, because '
                        || rated.data_setting || '.'
            END
        )) AS caveat
    )
FROM rated
LEFT JOIN chain_heads AS heads ON rated.repetition_id = heads.repetition_id
LEFT JOIN rated AS head ON heads.head_id = head.repetition_id
