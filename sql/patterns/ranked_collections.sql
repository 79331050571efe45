-- One row per repetition and collection behind it. Preference 1 is the one to point a reader at,
-- which is real code before examples, what sizes or may replace the block before what only updates it,
-- and listed elements before the variable that takes them.
WITH own AS (
    SELECT * FROM positional_sources
    UNION ALL
    SELECT * FROM positional_values
    UNION ALL
    SELECT * FROM repetition_sources
    WHERE
        role = 'driver'
        AND repetition_id NOT IN (SELECT sources.repetition_id FROM positional_sources AS sources)
        AND repetition_id NOT IN (SELECT sources.repetition_id FROM positional_values AS sources)
),

live_calls AS (
    SELECT
        repetition_id,
        list(DISTINCT address) AS addresses
    FROM live_call_facts
    WHERE root || '/' NOT IN (SELECT example_paths.path FROM example_paths)
    GROUP BY repetition_id
),

marked AS (
    -- It comes only by a call in which the block has no instances, while another call has some.
    SELECT
        own.*,
        NOT list_has_all(live_calls.addresses, words(own.sole_calls)) AS is_from_idle_call
    FROM own
    LEFT JOIN live_calls ON own.repetition_id = live_calls.repetition_id
),

idle_leaders AS (
    SELECT
        repetition_id,
        origin_repetition_id
    FROM marked
    WHERE origin_repetition_id IS NOT NULL
    GROUP BY ALL
    HAVING bool_and(is_from_idle_call IS TRUE)
),

with_inherited AS (
    SELECT
        *,
        TRUE AS is_passed_on,
        FALSE AS inherited
    FROM marked
    UNION ALL BY NAME
    SELECT
        *,
        origin_path IN (SELECT example_paths.path FROM example_paths) AS in_example,
        (repetition_id, leader_id) IN (SELECT (idle.repetition_id, idle.origin_repetition_id) FROM idle_leaders AS idle) AS is_from_idle_call,
        TRUE AS inherited
    FROM inherited_facts
),

weighed AS (
    SELECT
        found.*,
        (arguments.on_change = 'update') IS NOT TRUE
        AND (top_argument(found.argument) IN ('provisioner', 'connection')) IS NOT TRUE
        AND list_contains(words(rekeying.ignored_arguments), top_argument(found.argument)) IS NOT TRUE AS may_force
    FROM with_inherited AS found
    LEFT JOIN repetition_facts AS facts ON found.repetition_id = facts.repetition_id
    LEFT JOIN rekeying_facts AS rekeying ON found.repetition_id = rekeying.repetition_id
    LEFT JOIN provider_arguments AS arguments
        ON facts.type = arguments.type AND top_argument(found.argument) = arguments.argument
),

called AS (
    SELECT target_repo AS repo, target_dir AS module_dir FROM module_calls
    UNION
    SELECT repo, module_dir FROM library_facts
),

drivers AS (
    SELECT
        repetition_id,
        name,
        origin_path,
        origin_line,
        bool_or(how = 'outer') AS is_outer
    FROM repetition_sources
    WHERE role = 'driver'
    GROUP BY ALL
),

collections_once AS (
    SELECT
        found.repetition_id,
        found.name,
        found.kind,
        if(found.kind = 'literal', written_list(found.name), found.name) AS called,
        found.origin_repo AS repo,
        found.origin_path AS path,
        found.origin_line AS line,
        first(found.via ORDER BY found.inherited, length(found.via), found.via) AS via,
        bool_or(found.in_example OR module_tests.repo IS NOT NULL) AS in_example,
        max(found.elements) AS elements,
        bool_and(found.is_fallback) IS TRUE AS is_fallback,
        bool_and(found.is_from_idle_call IS TRUE) AS is_from_idle_call,
        bool_or(found.is_in_loop) IS TRUE AS is_in_loop,
        bool_and(found.follows_input) IS TRUE AS follows_input,
        bool_or(drivers.name IS NOT NULL) AS drives,
        bool_or(drivers.is_outer) IS TRUE AS is_outer,
        bool_or(closed.name IS NOT NULL) AS is_closed,
        bool_or(found.is_passed_on) AS is_passed_on,
        bool_or(found.is_passed_on AND found.is_counted) IS TRUE AS drives_leader,
        bool_or(found.is_passed_on AND found.may_force) AS may_replace,
        bool_or(found.may_force AND NOT found.inherited) AS may_replace_directly,
        list(DISTINCT found.leader_id) FILTER (WHERE found.inherited) AS leader_ids
    FROM weighed AS found
    LEFT JOIN drivers
        ON found.repetition_id = drivers.repetition_id
            AND found.name = drivers.name
            AND found.origin_path = drivers.origin_path
            AND found.origin_line = drivers.origin_line
    LEFT JOIN module_tests ON found.origin_repo = module_tests.repo AND parse_dirpath(found.origin_path) = module_tests.module_dir
    LEFT JOIN fixed_choices AS closed
        ON found.origin_repo = closed.origin_repo
            AND found.origin_path = closed.path
            AND found.origin_line = closed.line
            AND found.name = closed.name
            AND found.kind = 'literal'
    WHERE found.name IS NOT NULL AND found.kind <> 'range'
    GROUP BY ALL
),

variables AS (
    -- The variables for which some call passes a list, if only in an example.
    SELECT
        declared.repetition_id,
        declared.name,
        declared.path,
        bool_or(NOT passed.in_example) AS is_overridden
    FROM collections_once AS declared
    INNER JOIN collections_once AS passed
        ON declared.repetition_id = passed.repetition_id
            AND starts_with(passed.via, declared.via || ' < module.')
    WHERE declared.name LIKE 'var.%' AND regexp_matches(declared.path, '\.(tf|tofu)(\.json)?$')
    GROUP BY declared.repetition_id, declared.name, declared.path
),

rooted AS (
    -- Whether a root module that the file belongs to gives the block elements, and yet has no instances of it.
    SELECT
        lists.repetition_id,
        lists.path,
        (roots.root <> facts.module_dir AND called.repo IS NULL AND (sizes.root IS NULL OR sizes.most = 0) IS TRUE)
        AND bool_or(lists.kind <> 'input' AND lists.elements IS DISTINCT FROM 0)
            OVER (PARTITION BY lists.repetition_id, roots.root) AS is_off
    FROM collections_once AS lists
    INNER JOIN repetition_facts AS facts ON lists.repetition_id = facts.repetition_id AND lists.repo = facts.repo
    INNER JOIN environments AS roots
        ON lists.repo = roots.repo AND (
            coalesce(nullif(parse_dirpath(lists.path), ''), '.') = roots.root
            OR (contains(lists.path, '.tfvars') AND (roots.root = '.' OR starts_with(lists.path, roots.root || '/')))
        )
    LEFT JOIN size_facts AS sizes ON lists.repetition_id = sizes.repetition_id AND roots.root = sizes.root
    LEFT JOIN called ON roots.repo = called.repo AND roots.root = called.module_dir
    WHERE facts.construct <> 'dynamic'
),

switched_off AS (
    SELECT
        repetition_id,
        path
    FROM rooted
    GROUP BY repetition_id, path
    HAVING bool_and(is_off)
),

collections_passed AS (
    SELECT
        lists.*,
        variables.name IS NOT NULL AS is_passed,
        switched_off.path IS NOT NULL OR lists.is_from_idle_call AS is_switched_off,
        key_lists.is_outranked IS TRUE AS is_outranked,
        -- Text that was not read, of which the list is at most a part.
        lists.kind = 'outside' AND contains(lists.name, 'decode() in ') AS is_document,
        (parse_dirpath(lists.path) = parse_dirpath(facts.path)) IS TRUE AS is_beside_reader,
        -- After a merge over computed keys, any field may be the list. The block says which it reads.
        list_contains(
            regexp_extract_all(facts.expression, '\.([\w-]+)', 1), regexp_extract(lists.name, '\[\*\]\.([\w-]+)$', 1)
        ) IS TRUE AS is_named_field,
        (variables.is_overridden AND lists.kind = 'literal') IS TRUE AS is_hidden_default,
        -- One caller passes a single element, and another the instances of a block.
        (lists.elements = 1 AND lists.name LIKE 'module.%') IS TRUE
        AND bool_or(lists.kind = 'block' AND lists.drives AND NOT lists.in_example)
            OVER block AS is_beside_block,
        -- Where it only places the instances of another block, that block's own list comes first.
        lists.drives AND lists.leader_ids IS NOT NULL AND NOT (lists.drives_leader OR lists.may_replace_directly)
        AND bool_or(lists.drives_leader AND lists.may_replace AND lists.kind <> 'block') OVER block AS only_places,
        -- What a loop makes for each element, or a module keeps to itself, is code rather than a setting.
        lists.kind = 'literal' AND (
            lists.is_in_loop OR (lists.name LIKE 'local.%' AND is_beside_reader AND called.repo IS NOT NULL)
        ) AS is_built_in,
        -- The last call on the way is entered by an output, so its input is only what that call sets.
        lists.kind = 'input' AND regexp_matches(lists.via, '(^|< )module\.')
        AND NOT regexp_matches(lists.via, 'var\.[^<]+< module\.[^<]+(< (local|var)\.[^<]+)*$') AS is_helpers_input,
        lists.kind = 'input' AND NOT (is_passed OR is_helpers_input) AND regexp_matches(lists.via, ' < module\..* < var\.[\w-]+$')
            AS is_callers_input
    FROM collections_once AS lists
    LEFT JOIN repetition_facts AS facts ON lists.repetition_id = facts.repetition_id
    LEFT JOIN variables
        ON lists.repetition_id = variables.repetition_id AND lists.name = variables.name AND lists.path = variables.path
    LEFT JOIN called ON facts.repo = called.repo AND facts.module_dir = called.module_dir
    LEFT JOIN switched_off ON lists.repetition_id = switched_off.repetition_id AND lists.path = switched_off.path
    LEFT JOIN key_lists
        ON lists.repetition_id = key_lists.repetition_id AND lists.name = key_lists.name AND lists.path = key_lists.path
            AND lists.line = key_lists.line
    WINDOW block AS (PARTITION BY lists.repetition_id)
),

compared AS (
    SELECT
        *,
        count(DISTINCT parse_dirpath(path)) FILTER (WHERE is_callers_input AND NOT in_example) OVER block > 1
            AS has_several_wrappers,
        bool_or(name LIKE 'var.%' AND drives AND NOT in_example) OVER block
        AND bool_or(is_built_in) OVER block AS is_code_over_variable,
        -- The entries of one table, of which a key chooses one.
        bool_or(elements = 1 AND NOT is_in_loop) OVER (PARTITION BY repetition_id, path, via) AS has_single_alternative,
        bool_or(only_places) OVER block AS is_sized_by_placement
    FROM collections_passed
    WINDOW block AS (PARTITION BY repetition_id)
)

SELECT
    *,
    row_number() OVER (
        PARTITION BY repetition_id
        ORDER BY
            in_example AND NOT is_beside_reader,
            repo NOT IN (SELECT repos.repo FROM repos),
            kind = 'block',
            is_outranked,
            is_passed_on DESC,
            (drives AND NOT is_beside_block AND NOT only_places) OR (is_sized_by_placement AND drives_leader) DESC,
            is_outer DESC,
            may_replace DESC,
            is_switched_off,
            CASE
                -- An empty default is there for callers to fill.
                WHEN elements = 0 THEN if(name LIKE 'var.%', 4.25, 5)
                WHEN is_hidden_default THEN 4.22
                -- What a call passes comes before the variable that takes it.
                WHEN is_closed AND name NOT LIKE 'var.%' THEN if(name LIKE 'module.%' AND NOT in_example, 3.5, 4.4)
                -- One element has no order, and is often padding for a list that may be empty.
                WHEN elements = 1 AND name NOT LIKE 'var.%' THEN if(name LIKE 'module.%' AND NOT is_beside_block, 3.5, 4.3)
                -- An element of something does not say which list it is.
                WHEN kind = 'input' AND ends_with(name, '[*]') THEN 4.6
                WHEN is_helpers_input THEN 4.52
                WHEN is_built_in AND is_code_over_variable THEN if(has_single_alternative AND NOT is_in_loop, 4.29, 4.55)
                -- What is written after a variable is shifted by every edit to that.
                WHEN kind = 'literal' AND follows_input AND name NOT LIKE 'var.%' THEN 4.1
                -- Of several callers that only pass an input on, none is likelier than the next.
                WHEN kind = 'input' AND is_beside_reader AND has_several_wrappers THEN 3.3
                -- A caller's own input may be of any length, unlike another caller's one element.
                WHEN is_callers_input THEN 3.4
                -- A field of a variable is seldom more than a wrapper passing one on.
                WHEN kind = 'input' THEN if(regexp_matches(name, '^var\.[\w-]+$'), 4, 4.5)
                WHEN is_fallback OR ends_with(via, 'fallback') THEN 4.2
                WHEN kind = 'outside' THEN if(is_code_over_variable OR is_document, 4.56, 3)
                -- A default, which a caller or a variables file may hide.
                WHEN name LIKE 'var.%' AND regexp_matches(path, '\.(tf|tofu)(\.json)?$') THEN 2
                ELSE 1
            END,
            drives_leader DESC,
            is_named_field DESC,
            is_production(path) DESC,
            elements DESC NULLS LAST,
            len(string_split(via, ' < ')) DESC,
            is_passed DESC,
            length(name),
            repo, path, line, name
    ) AS preference
FROM compared
