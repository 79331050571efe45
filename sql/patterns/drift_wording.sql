-- One row per explanation in drift_effects, with the sentences that the drift rules share.
WITH orders AS (
    SELECT
        repetition_id,
        min(written) AS written,
        bool_and(is_sorted) AS is_sorted
    FROM repetition_sources
    WHERE position_decides IS NOT NULL AND can_shift
    GROUP BY repetition_id
),

keepers AS (
    SELECT
        repetition_id,
        min({ 'argument': argument, 'address': keeper, 'collection': collection }) AS keeper
    FROM keeper_facts
    GROUP BY repetition_id
)

SELECT
    effects.* REPLACE (effects.only_follows AND leads.own_list IS NULL AS only_follows),
    -- Nobody edits a list that a resource exports, but somebody does the one that counts its readers.
    if(edited.kind = 'outside' AND NOT regexp_matches(edited.name, '^(data|module)\.'), further.sizing_list, NULL)
        AS read_over,
    if(effects.only_follows OR effects.is_call OR effects.joined_pools IS NOT NULL OR effects.construct <> 'count', NULL, tied.first_other)
        AS untied,
    -- The list is a whole variable of a caller, which has no value there either.
    (
        edited.kind = 'input' AND regexp_full_match(edited.name, 'var\.[\w-]+') AND further.has_one_input
        AND leads.leader IS NULL AND further.counted_at IS NULL
    ) IS TRUE AS is_passed_through,
    coalesce(leads.own_list, untied['name'], concat(
        CASE WHEN leads.leader IS NULL AND further.counted_at IS NULL THEN coalesce(
            further.shared_input || ', which one of several calls ' || if(edited.called = edited.name, 'sets from ', 'passes as '),
            -- A caller's local value or input does not say which input it becomes.
            if(edited.name LIKE 'local.%' OR is_passed_through, further.own_input, NULL) || ', which a call sets from '
            || if(further.own_input = edited.name, 'the caller''s ', '')
        ) END,
        coalesce(if(edited.name = leads.leader AND effects.joined_pools IS NULL, NULL, edited.described), tied.written, orders.written, 'a list'),
        ', read under a count that comes from ' || read_over,
        ', which is set from ' || if(edited.kind = 'input' AND NOT contains(edited.name, '[*]'), nullif(further.outer_input, edited.described), NULL)
    )) AS named_list,
    named_list AS collection,
    listing(further.counted_at) AS counted_at,
    heads.head_address,
    advised.deferring,
    if(effects.only_follows, leads.described, effects.followed['address']) AS followed_address,
    if(tied.link IS NULL OR leads.own_list IS NOT NULL, NULL, { 'address': leads.described, 'wraps': tied.link['wraps'] }) AS link,
    coalesce(edited.kind = 'outside', FALSE) AS is_listed_outside,
    removal.append_shifts,
    concat(
        advised.rekeying,
        ' Also take ' || keepers.keeper['address'] || ' out of ' || keepers.keeper['argument']
        || ', or make one for each key, since it would still replace every instance.'
    ) AS rekeying,
    advised.pinning,
    if(advised.pool = leads.leader, leads.described, advised.pool) AS named_pool,
    concat(
        'Instances are tied by index to ', nullif(followed_address, named_pool) || ', and so to ', named_pool,
        if(advised.pool_wraps, ', which is assigned round-robin over ', ', which depends on positions in '),
        named_list, '. A change to that list ', if(effects.is_contingent, 'may reach', 'reaches'), ' these too'
    ) AS tied_to_pool,
    -- Where the collection only sets the count, no argument is its own.
    coalesce(tied.own_arguments, untied['arguments'], effects.arguments) AS taken,
    coalesce(nullif(list_filter(taken, LAMBDA argument: NOT list_contains(effects.hidden_arguments, argument)), []), taken) AS heeded,
    coalesce(regexp_replace(listing(heeded), '\b(provisioner|connection)\b', '\1 settings', 'g'), 'their settings') AS shifted,
    coalesce(len(heeded) > 1, FALSE) AS shifts_several,
    ', and ' || array_to_string(
        CASE WHEN tied.own_arguments IS NOT NULL THEN tied.other_lists WHEN untied IS NOT NULL THEN tied.other_lists[2:] END,
        ', and '
    ) AS other_lists,
    nullif(nullif(removal.root, effects.module_dir), '.') AS other_root,
    -- A name that comes from a file, such as `input`, does not say what it names.
    if(other_root IS NULL AND regexp_matches(removal.environment, '^(prod|dev|stag|test)'), '', 'environment ')
    || nullif(removal.environment, 'default') AS named_environment,
    regexp_extract(removal.unknown_reason, 'element from (\S+)', 1) AS failing_list,
    -- The count stays as it is, so a list that loses an element is too short.
    (
        NOT (effects.is_sized_by_list OR effects.is_call OR effects.only_follows)
        AND removal.unknown_reason LIKE 'removing an element from % makes the plan fail%'
    ) IS TRUE AS needs_its_length,
    CASE
        WHEN effects.has_fixed_length AND untied IS NULL AND NOT (effects.is_call OR effects.is_measured)
            THEN 'A validation refuses one element more or fewer, but reordering the elements shifts the instances'
        WHEN needs_its_length THEN 'Reordering the elements, or inserting one, shifts the instances'
        -- Where no list sets the count, the worst may come from any of those that are read.
        WHEN tied.own_arguments IS NOT NULL AND tied.other_lists IS NOT NULL
            AND NOT (effects.is_sized_by_list OR effects.is_measured OR effects.effect = 'provision')
            THEN 'When those lose or gain an element, later instances shift'
        WHEN edited.kind = 'outside' THEN 'When that list loses or gains an element, later instances shift'
        ELSE 'Removing or inserting an element shifts all later instances'
    END AS shifting,
    consequences.consequence,
    concat(
        ' The value comes from that position in ' || listing(further.paired_lists)
        || ', so an edit to one list alone changes the pairs.',
        ' The same holds for any list that a call passes in ' || CASE
            WHEN leads.is_handed THEN NULL
            WHEN further.shared_input IS NOT NULL THEN if(leads.leader IS NULL, NULL, further.shared_input)
            WHEN leads.leader IS NOT NULL AND further.handed_input IS NOT NULL THEN further.handed_input
            WHEN is_passed_through THEN NULL
            WHEN edited.name LIKE 'var.%' AND NOT effects.is_measured
                THEN nullif(nullif(further.own_input, edited.name), regexp_extract(edited.name, '^var\.[\w-]+'))
        END || '.',
        ' Any change to ' || keepers.keeper['collection'] || ' also replaces ' || keepers.keeper['address']
        || ', and so every instance, whose ' || keepers.keeper['argument'] || ' reads it.'
    )
    || CASE
        WHEN removal.does_harm THEN concat(
            CASE
                WHEN removal.in_example THEN ' In an example, removing '
                WHEN (removal.repetition_id, removal.collection, removal.collection_path)
                    IN (SELECT (defaults.repetition_id, defaults.name, defaults.path) FROM default_lists AS defaults)
                    THEN ' With the default, removing '
                WHEN effects.override IS NOT NULL THEN ' With the inputs that were found, removing '
                ELSE ' Today, removing '
            END,
            removal.removed_element,
            ' from ' || if(removal.collection = edited.name, if(untied IS NULL, NULL, edited.described), written_list(removal.collection)),
            ' in ' || nullif(concat_ws(' of ', named_environment, other_root), ''),
            ', with its counterpart in ' || listing(list_transform(string_split(removal.parallel_collections, ', '), LAMBDA list: written_list(list))) || ',',
            ' needlessly ', listing(list_filter([
                if(effects.is_refused OR removal.protected_blocks IS NOT NULL, 'plans to replace ', 'replaces ') || counted(nullif(removal.needless_replaced, 0), 'instance')
                || coalesce(' (' || listing(words(removal.replaced_types)) || ')', ''),
                'updates ' || counted(nullif(removal.needless_updated, 0), 'instance')
                || coalesce(' (' || listing(words(removal.updated_types)) || ')', ''),
                'puts ' || counted(nullif(removal.undetermined, 0), 'instance') || ' at risk of a change'
            ], LAMBDA part: part IS NOT NULL)),
            ', on top of the ' || nullif(removal.destroyed, 0) || ' that it has to destroy',
            '.',
            ' But prevent_destroy on ' || if(effects.is_refused, NULL, listing(words(removal.protected_blocks))) || ' refuses that plan.',
            ' The real figures may differ: ' || effects.override || '.',
            -- A map has no end, and a value that joins several lists ends after the one that is written there.
            if(
                removal.append_shifts AND further.is_map IS NOT TRUE
                AND (removal.collection LIKE 'var.%' OR len(further.ordering_lists) = 0),
                ' Even adding an element at the end can shift others.', ''
            )
        )
        WHEN effects.effect IN ('provision', 'ignored') THEN ''
        WHEN effects.override IS NOT NULL THEN ' How many instances that affects is not known: ' || effects.override || '.'
        WHEN effects.at_rest = 'empty' THEN ' With the inputs that were found it has no instances to shift.'
        WHEN effects.at_rest = 'unset' THEN ' No input that was found fills the list, so nothing can shift yet.'
        WHEN effects.at_rest = 'single' THEN if(
            effects.repetition_id IN (SELECT defaults.repetition_id FROM default_lists AS defaults WHERE defaults.elements = 1),
            ' The default has one element, though a deployment may set more.',
            ' With the inputs that were found the list has at most one element'
            || if(effects.is_replaced_by_growth, '.', ', so nothing can shift yet.')
        )
        WHEN effects.at_rest = 'harmless' THEN ' With the inputs that were found, a removal changes only what it has to.'
        WHEN effects.is_unseen THEN concat(' That was not checked', ', because ' || effects.unfollowed_because, '.')
        WHEN needs_its_length
            THEN ' How many instances that affects is not known. Removing an element fails the plan until'
                || ' something else is edited too.'
        WHEN removal.is_known
            THEN ' How many instances that affects is not known: only examples give it values.'
        WHEN removal.unknown_reason LIKE 'no list that is written out%'
            AND head_removal.does_harm AND list_contains(words(head_removal.replaced_types), effects.type)
            THEN ' The finding for ' || heads.head_address || ' counts what a removal replaces.'
        -- The reason would deny the list that the finding names, or is about another caller's.
        WHEN (edited.kind <> 'outside' AND removal.unknown_reason LIKE 'no list that is written out%')
            OR nullif(regexp_extract(removal.unknown_reason, '^the list is (\S+),', 1), '') <> edited.name
            OR (
                edited.kind IN ('literal', 'file') AND edited.path NOT LIKE removal.root || '/%' AND removal.root <> '.'
                AND list_contains(further.names, regexp_extract(removal.unknown_reason, '^(var\.\S+) has no value', 1))
            )
            THEN ' How many instances that affects is not known.'
        ELSE concat(
            ' How many instances that affects is not known',
            ': ' || coalesce(
                missing.reason,
                replace(removal.unknown_reason, unnamed.name, if(unnamed.name = edited.name, 'that list', unnamed.elsewhere)),
                -- Another root module may have a list of the same name.
                replace(removal.unknown_reason, failing_list, concat(
                    written_list(failing_list), ' in ' || if(
                        starts_with(edited.path, other_root || '/')
                        OR (edited.name = failing_list AND parse_dirpath(edited.path) = effects.module_dir), NULL, other_root
                    )
                )),
                effects.unfollowed_because
            ),
            '.'
        )
    END
    || if(edited.is_closed, ' The list spells out a fixed choice, so it will seldom be edited.', '')
    || coalesce(
        ' There is an instance for each pair from ' || further.outer_list || ' and ' || further.inner_list
        || ', so an edit to either shifts them.', ''
    )
    || coalesce(' The positions also depend on ' || listing(further.ordering_lists) || '.', '')
    || coalesce(' The index also selects from ' || listing(further.picked_lists) || '.', '')
    || coalesce(' The count depends on the length of ' || if(read_over IS NULL, listing(further.counted_lists), NULL) || '.', '')
    || coalesce(
        ' The length of that list goes into ' || listing(further.measured_arguments)
        || ', so a change in that length may reach every instance.', ''
    )
    || CASE
        -- Where the index is itself the key, order plays no part.
        WHEN further.is_map AND effects.listed = edited.name AND effects.listed_map IS NULL THEN ''
        WHEN further.is_map AND untied IS NULL AND leads.leader IS NULL
            THEN ' ' || regexp_replace(edited.called, '^the ', 'The ') || ' is a map, so its entries come in the order of their keys.'
        -- What is sorted on the way to a field of an element may be only the keys around it.
        WHEN orders.is_sorted AND contains(edited.name, '[*].') IS NOT TRUE
            THEN ' The elements are sorted on the way, so the order written is not the one that counts.'
        ELSE ''
    END
    || if(
        regexp_matches(coalesce(edited.name, orders.written), '^data\.(terraform_remote_state|tfe_outputs)\.'),
        concat(
            ' That list is an output of another state, and changes with that state''s configuration',
            ': see ' || remote.described, '.'
        ),
        ''
    )
    || coalesce(' That output probably has the order of the list passed as ' || further.namesake || '.', '')
    || coalesce(
        ' Where no list is given, ' || if(edited.kind = 'input', further.fallback, NULL) || ' decides the positions.', ''
    )
        AS impact
FROM drift_effects AS effects
LEFT JOIN ranked_impacts AS removal ON effects.repetition_id = removal.repetition_id AND removal.preference = 1
LEFT JOIN edited_collections AS edited ON effects.repetition_id = edited.repetition_id
LEFT JOIN drift_arguments AS tied ON effects.repetition_id = tied.repetition_id
LEFT JOIN drift_advice AS advised ON effects.repetition_id = advised.repetition_id
LEFT JOIN further_collections AS further ON effects.repetition_id = further.repetition_id
LEFT JOIN drift_leads AS leads ON effects.repetition_id = leads.repetition_id
LEFT JOIN drift_consequences AS consequences ON effects.repetition_id = consequences.repetition_id
LEFT JOIN keepers ON effects.repetition_id = keepers.repetition_id
LEFT JOIN orders ON effects.repetition_id = orders.repetition_id
LEFT JOIN chain_heads AS heads ON effects.repetition_id = heads.repetition_id
LEFT JOIN ranked_impacts AS head_removal ON heads.head_id = head_removal.repetition_id AND head_removal.preference = 1
LEFT JOIN inline_lists AS unnamed ON regexp_extract(removal.unknown_reason, 'element from (\S+)', 1) = unnamed.name
LEFT JOIN missing_inputs AS missing ON effects.repetition_id = missing.repetition_id
LEFT JOIN remote_outputs AS remote ON effects.repetition_id = remote.repetition_id
