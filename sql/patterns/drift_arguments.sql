-- One row per repetition, with the arguments that come from the collection that its finding points
-- at, and in other_lists each further collection with the arguments that come only from it.
-- Where it reaches that collection only through another block, that is its link. Where one of the
-- collections only updates it and another replaces it, forcing_arguments says which arguments do that.
-- So it does where the block may_only_update: of the arguments from that collection some update it, and
-- those that replace it are optional and do not identify it, so all elements may agree on them.
WITH sources AS (
    SELECT
        *,
        -- The block knows a caller's list by the name of its own variable or local.
        if(
            regexp_matches(via, '^(var|local)\.') AND starts_with(name, via || '.') IS NOT TRUE,
            split_part(via, ' < ', 1), coalesce(name, written)
        ) AS own_name
    FROM (
        SELECT * FROM positional_sources
        UNION ALL
        SELECT * FROM positional_values
    ) AS shifting
),

untraced AS (
    -- Where no collection has a known origin, the finding points at one as it is spelled.
    SELECT
        sources.repetition_id,
        first(sources.written ORDER BY contains(facts.expression, sources.written) DESC, sources.written) AS written
    FROM sources
    INNER JOIN repetition_facts AS facts ON sources.repetition_id = facts.repetition_id
    WHERE sources.written IS NOT NULL
        AND sources.repetition_id NOT IN (SELECT edited_collections.repetition_id FROM edited_collections)
    GROUP BY sources.repetition_id
),

reads AS (
    SELECT
        sources.repetition_id,
        top_argument(sources.argument) AS argument,
        bool_or(coalesce(
            sources.written = untraced.written,
            (sources.name, sources.origin_path, sources.origin_line) = (edited.name, edited.path, edited.line)
        )) IS TRUE AS is_direct,
        -- A leader that is only updated keeps its IDs, so a shift comes through another first.
        min({
            'is_updated': leader.on_change IS NOT DISTINCT FROM 'update',
            'address': sources.name,
            'wraps': sources.how = 'wrapped'
        }) FILTER (WHERE list_contains(behind.leader_ids, sources.origin_repetition_id)) AS link,
        first(
            sources.own_name
            ORDER BY sources.in_example, (sources.elements = 0 AND sources.via = '') IS TRUE, length(sources.via), sources.name, sources.via
        ) AS known_as,
        -- A local value that only passes on what a data source gives is nobody's to edit.
        if(
            count(DISTINCT sources.name) = 1
            AND bool_and((sources.kind = 'outside' AND sources.name LIKE 'data.%' AND NOT contains(sources.via, 'var.')) IS TRUE),
            min(sources.name), known_as
        ) AS list_name,
        -- It reads a variable of its module, or else a list from outside.
        min(sources.own_name) FILTER (WHERE sources.own_name LIKE 'var.%') || ' or '
        || min(sources.own_name) FILTER (WHERE sources.kind = 'outside' AND NOT contains(sources.via, 'var.')) AS choice,
        list(regexp_extract(sources.via, '^(local\.[^ ]+ < )+(var\.[\w-]+)', 2)) AS variables
    FROM sources
    LEFT JOIN edited_collections AS edited ON sources.repetition_id = edited.repetition_id
    LEFT JOIN untraced ON sources.repetition_id = untraced.repetition_id
    LEFT JOIN drift_subjects AS leader ON sources.origin_repetition_id = leader.repetition_id
    LEFT JOIN ranked_collections AS behind
        ON sources.repetition_id = behind.repetition_id
            AND edited.name = behind.name
            AND edited.path = behind.path
            AND edited.line = behind.line
    WHERE sources.argument IS NOT NULL
    GROUP BY sources.repetition_id, top_argument(sources.argument)
),

owned AS (
    SELECT
        *,
        min(if(is_direct, NULL, link)) OVER block AS first_link,
        CASE
            WHEN bool_or(is_direct AND argument NOT IN ('tags', 'labels', 'description')) OVER block THEN is_direct
            WHEN first_link IS NOT NULL THEN (link['address'] = first_link['address'] AND NOT is_direct) IS TRUE
            ELSE is_direct
        END AS is_own
    FROM reads
    WINDOW block AS (PARTITION BY repetition_id)
),

lists AS (
    SELECT
        owned.repetition_id,
        if(owned.is_own, NULL, coalesce(owned.list_name, 'another list')) AS other,
        if(count(DISTINCT owned.list_name) = 1, min(owned.list_name), NULL) AS sole_name,
        list_distinct(list_filter(flatten(list(owned.variables)), LAMBDA name: name <> '')) AS inputs,
        coalesce(
            if(count(owned.choice) = count(*), min(owned.choice), NULL),
            min(if(facts.address = unnamed.address, 'a list written there', unnamed.elsewhere)),
            if(other LIKE 'local.%' AND len(inputs) = 1, other || ' (which reads ' || inputs[1] || ')', NULL)
        ) AS described,
        -- A message names only three, which should be those that matter.
        if(
            count(*) > 3,
            list(
                owned.argument
                ORDER BY owned.argument <> 'name', known.on_change IS DISTINCT FROM 'replace',
                    NOT regexp_matches(owned.argument, '(^|_)(name|identifier)$'), owned.argument
            ),
            list(owned.argument ORDER BY owned.argument)
        ) AS arguments,
        min(owned.link) FILTER (WHERE owned.is_own AND NOT owned.is_direct) AS link,
        list(owned.argument) FILTER (WHERE known.on_change = 'replace') AS forcing,
        bool_and(known.on_change IS NOT DISTINCT FROM 'update' OR owned.argument IN ('provisioner', 'connection')) AS only_updates,
        bool_or(known.on_change = 'update' AND owned.argument NOT IN ('tags', 'labels', 'description'))
        AND bool_and((
            known.on_change = 'update' OR (
                known.on_change = 'replace' AND NOT known.required AND list_contains(types.identity, owned.argument) IS NOT TRUE
                AND NOT regexp_matches(owned.argument, '(^|_)(name|cidr_block)$')
            )
        ) IS TRUE) AS may_only_update
    FROM owned
    LEFT JOIN repetition_facts AS facts ON owned.repetition_id = facts.repetition_id
    LEFT JOIN provider_arguments AS known ON facts.type = known.type AND owned.argument = known.argument
    LEFT JOIN provider_types AS types ON facts.type = types.type
    LEFT JOIN inline_lists AS unnamed ON owned.list_name = unnamed.name
    WHERE owned.is_own OR NOT EXISTS (
        SELECT 1 FROM drift_effects AS effects
        WHERE owned.repetition_id = effects.repetition_id AND list_contains(effects.hidden_arguments, owned.argument)
    )
    GROUP BY owned.repetition_id, other
)

SELECT
    repetition_id,
    first(arguments) FILTER (WHERE other IS NULL) AS own_arguments,
    min(sole_name) FILTER (WHERE other IS NULL) AS own_list,
    min(link) AS link,
    bool_or(only_updates AND other IS NULL) AS own_only_updates,
    bool_or(lists.may_only_update AND other IS NULL) AS may_only_update,
    if(
        bool_or(only_updates OR (lists.may_only_update AND other IS NULL)),
        list_sort(flatten(list(forcing) FILTER (WHERE forcing IS NOT NULL))), NULL
    ) AS forcing_arguments,
    list(other) FILTER (WHERE other IS NOT NULL) AS other_names,
    list(listing(arguments) || ' from ' || coalesce(described, other) ORDER BY other)
    FILTER (WHERE other IS NOT NULL) AS other_lists,
    min(untraced.written) AS written,
    -- No argument is shown to come from that collection, so each is named with the list that it reads.
    if(
        count(other) = count(*) AND count(*) > 1,
        first({ 'arguments': arguments, 'name': coalesce(described, other) } ORDER BY other), NULL
    ) AS first_other
FROM lists
LEFT JOIN untraced USING (repetition_id)
GROUP BY repetition_id
