-- One row per drift subject for which the code shows less than a list that shifts, with the sentence
-- that says so. Of several kinds it has the first:
--   undeclared: the list is a variable that its module does not declare
--   same name:  all instances would be one remote object
--   fallback:   only elements without some field are keyed by position
--   passed:     the list is an output of a module that was not read, which is passed one of that name
--   unread:     it is any other output of such a module
-- Whatever its kind, it is_idle if only modules that nothing calls have it, or give it a list that shifts.
WITH undeclared AS (
    SELECT
        edited.repetition_id,
        regexp_extract(edited.name, '^var\.[\w-]+') AS variable
    FROM edited_collections AS edited
    WHERE edited.kind = 'input' AND variable <> ''
        AND edited.repo IN (SELECT repos.repo FROM repos)
        AND NOT EXISTS (
            SELECT 1 FROM block_facts AS blocks
            WHERE blocks.repo = edited.repo AND parse_dirpath(blocks.path) = parse_dirpath(edited.path)
                AND blocks.address = regexp_extract(edited.name, '^var\.[\w-]+')
        )
),

described AS (
    SELECT
        subjects.repetition_id,
        types.*,
        words(blocks.arguments) AS written,
        words(variations.varying_arguments) AS varying,
        -- The first form of the import ID may be just the identifying arguments, as in rule/target_id.
        len(types.identity) > 1 AND string_split_regex(split_part(types.import_format, ' or ', 1), '[/:,|]') = types.identity
            AS imports_identity,
        if(imports_identity, types.identity, regexp_extract_all(types.import_format, '<(\w+)>', 1)) AS id_parts
    FROM drift_subjects AS subjects
    INNER JOIN variation_facts AS variations ON subjects.repetition_id = variations.repetition_id
    INNER JOIN provider_types AS types ON subjects.type = types.type
    INNER JOIN block_facts AS blocks
        ON subjects.repo = blocks.repo AND subjects.module_dir = blocks.module_dir AND subjects.address = blocks.address
    -- Real values with a second element say otherwise.
    WHERE subjects.repetition_id NOT IN (
        SELECT impacts.repetition_id FROM ranked_impacts AS impacts
        WHERE impacts.does_harm AND NOT impacts.in_example
    )
),

same_names AS (
    -- A name is unique within a scope, which shows in the import ID or in an argument's name.
    SELECT
        described.repetition_id,
        'name' AS shared
    FROM described
    INNER JOIN provider_arguments AS named ON described.type = named.type AND named.argument = 'name'
    WHERE named.required AND list_contains(described.identity, 'name') AND list_contains(described.written, 'name')
        -- An import ID that is the name, or a path to it, shows that the name is unique.
        AND regexp_matches(described.import_format, '^name$|^\S*/<name>( |$)|^/subscriptions/')
        AND len(list_filter(
            described.varying,
            LAMBDA argument: list_contains(described.identity, argument) OR list_contains(described.id_parts, argument)
            OR regexp_matches(argument, '(^|_)(name|id|arn|ur[il]|region|zone|location|project|parent|provider|scope)$')
        )) = 0
),

same_ids AS (
    -- The import ID is made of arguments alone. A route's destination is one of several.
    SELECT
        repetition_id,
        listing(id_parts) AS shared
    FROM described
    WHERE (imports_identity OR regexp_full_match(import_format, '<\w+>([_/:,|]<\w+>)+'))
        AND list_has_all(list_transform(written, LAMBDA argument: regexp_replace(argument, '^destination_.*', 'destination')), id_parts)
        AND len(list_filter(
            varying,
            LAMBDA argument: list_contains(identity || id_parts, argument)
            OR regexp_matches(argument, '^destination_|(^|_)(name|identifier|qualifier|account_id|region|zone|location|project|provider)$')
        )) = 0
),

same_parents AS (
    -- Azure makes the ID of an object without a name from the arguments that cannot change.
    SELECT
        described.repetition_id,
        listing(list(arguments.argument ORDER BY arguments.argument) FILTER (WHERE arguments.required AND arguments.on_change = 'replace')) AS shared
    FROM described
    INNER JOIN provider_arguments AS arguments ON described.type = arguments.type
    WHERE starts_with(described.type, 'azurerm_')
    GROUP BY described.repetition_id
    HAVING bool_or(arguments.required AND arguments.on_change = 'replace') AND NOT bool_or(
        arguments.argument = 'name' OR (
            list_contains(described.varying, arguments.argument)
            AND (arguments.on_change <> 'update' OR regexp_matches(arguments.argument, '(^|_)(name|id)$'))
        )
    )
),

same_objects AS (
    SELECT
        repetition_id,
        min(shared) AS shared
    FROM (
        SELECT * FROM same_names
        UNION ALL
        SELECT * FROM same_ids
        UNION ALL
        SELECT * FROM same_parents
    ) AS found
    GROUP BY repetition_id
),

unread AS (
    SELECT
        edited.repetition_id,
        regexp_extract(edited.name, '^module\.[\w-]+') AS address,
        count(origins.namesake_input) > 0 AS is_passed
    FROM edited_collections AS edited
    LEFT JOIN origin_facts AS origins
        ON edited.repo = origins.origin_repo AND edited.path = origins.origin_path AND edited.name = origins.name
    WHERE edited.kind = 'outside' AND starts_with(edited.name, 'module.')
    GROUP BY edited.repetition_id, edited.name
),

idle AS (
    SELECT
        impacts.repetition_id,
        arg_min(impacts.root, impacts.preference) AS root
    FROM ranked_impacts AS impacts
    LEFT JOIN uncalled_modules AS uncalled ON impacts.repo = uncalled.repo AND impacts.root = uncalled.root
    WHERE impacts.root IS NOT NULL
    GROUP BY impacts.repetition_id
    HAVING bool_and(uncalled.root IS NOT NULL)
        OR bool_or(impacts.preference = 1 AND impacts.is_idle AND impacts.does_harm AND NOT impacts.in_example)
)

SELECT
    subjects.repetition_id,
    variations.preferred_field,
    CASE
        WHEN undeclared.variable IS NOT NULL THEN 'undeclared'
        WHEN same_objects.repetition_id IS NOT NULL THEN 'same name'
        WHEN variations.preferred_field IS NOT NULL THEN 'fallback'
        WHEN unread.is_passed THEN 'passed'
        WHEN unread.address IS NOT NULL THEN 'unread'
    END AS kind,
    idle.root IS NOT NULL AS is_idle,
    CASE kind
        WHEN 'undeclared'
            THEN ' But ' || undeclared.variable || ' is not declared, so no plan works unless a file that was not read'
                || ' declares it.'
        WHEN 'same name' THEN ' But every instance has the same ' || same_objects.shared || ', so there cannot be a second.'
        WHEN 'unread' THEN ' That output may never have a second element: ' || unread.address || ' was not read.'
        ELSE ''
    END || coalesce(' Nothing that was found calls or applies ' || idle.root || '.', '') AS sentence,
    CASE kind
        WHEN 'undeclared' THEN 'First declare the variable, or correct its name. '
        WHEN 'same name'
            THEN 'Before adding a second element, give each instance its own ' || replace(same_objects.shared, ' and ', ' or ') || '. '
    END AS first_step
FROM drift_subjects AS subjects
LEFT JOIN undeclared ON subjects.repetition_id = undeclared.repetition_id
LEFT JOIN same_objects ON subjects.repetition_id = same_objects.repetition_id
LEFT JOIN variation_facts AS variations ON subjects.repetition_id = variations.repetition_id
LEFT JOIN unread ON subjects.repetition_id = unread.repetition_id
LEFT JOIN idle ON subjects.repetition_id = idle.repetition_id
WHERE coalesce(undeclared.variable, same_objects.repetition_id, variations.preferred_field, unread.address, idle.root) IS NOT NULL
