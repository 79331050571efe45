-- One row per drift finding's repetition, with what else decides its positions besides the
-- collection that it points at. A list goes by the name that it has where it joins that collection.
WITH readers AS (
    -- A follower's positions are decided where its leaders' are.
    SELECT
        repetition_id,
        repetition_id AS reader_id
    FROM edited_collections
    UNION
    SELECT
        leaders.repetition_id,
        leaders.leader_id AS reader_id
    FROM leader_facts AS leaders
    INNER JOIN repetition_facts AS follower ON leaders.repetition_id = follower.repetition_id
    INNER JOIN repetition_facts AS leader ON leaders.leader_id = leader.repetition_id
    WHERE follower.repo = leader.repo AND follower.module_dir = leader.module_dir
),

sources AS (
    SELECT
        sources.* REPLACE (readers.repetition_id AS repetition_id),
        readers.reader_id,
        readers.reader_id = readers.repetition_id AS is_own,
        ((sources.name, sources.origin_path, sources.origin_line) = (edited.name, edited.path, edited.line)) IS TRUE
            AS is_edited,
        -- A for_each may be made from lists that give it keys, and no position.
        facts.construct = 'count' AS is_counted,
        -- What decides identity, or else a value.
        (
            min(sources.position_decides) OVER collection
            = min(sources.position_decides) OVER (PARTITION BY readers.reader_id)
        ) IS TRUE AS gives_positions,
        parse_dirpath(sources.origin_path) = parse_dirpath(edited.path) AS is_near,
        -- A length that a caller passes as a number names no call on its way.
        parse_dirpath(sources.origin_path) = parse_dirpath(facts.path) AS is_at_home,
        -- The calls that it comes through, and the first of them with the variable that it sets.
        regexp_extract(sources.via, '^.*\bmodule\.[^ ]+') AS calls,
        -- An output of a call may join several of that call's inputs.
        if(
            regexp_matches(sources.via, '^(local\.[^ ]+ < )*module\.'),
            [regexp_extract(sources.via, 'module\.[^ ]+')] || regexp_extract_all(sources.via, 'module\.[\w-]+'), NULL
        ) AS output_route,
        regexp_extract(sources.via, '^(?:local\.[^ ]+ < )*(var\.[^ ]+) < (module\.[^ ]+)', ['input', 'call']) AS entry
    FROM readers
    INNER JOIN repetition_sources AS sources ON readers.reader_id = sources.repetition_id
    INNER JOIN edited_collections AS edited ON readers.repetition_id = edited.repetition_id
    LEFT JOIN repetition_facts AS facts ON readers.reader_id = facts.repetition_id
    WHERE sources.can_shift
    WINDOW collection AS (PARTITION BY readers.reader_id, sources.source_number)
),

named AS (
    SELECT
        repetition_id,
        list_distinct(flatten(list(list_append(string_split(via, ' < '), name)))) AS way,
        min(name) FILTER (WHERE name LIKE 'var.%') AS variable,
        list(DISTINCT calls) AS calls,
        list(DISTINCT output_route) AS output_routes,
        list(DISTINCT row(reader_id, source_number)) FILTER (WHERE gives_positions) AS collections,
        list(DISTINCT reader_id) FILTER (WHERE gives_positions AND (is_counted OR role = 'driver')) AS readers,
        list(DISTINCT argument ORDER BY argument) FILTER (WHERE role = 'length' AND is_own) AS measured_arguments,
        if(
            bool_and(counted_at IS NOT NULL) FILTER (WHERE role = 'key' AND is_own),
            list(DISTINCT counted_at ORDER BY counted_at) FILTER (WHERE role = 'key' AND is_own),
            NULL
        ) AS counted_at,
        list(DISTINCT paired_with ORDER BY paired_with) FILTER (WHERE is_own AND paired_with IS NOT NULL) AS paired_lists,
        list(DISTINCT argument) FILTER (WHERE role = 'pick' AND is_own) AS picked_arguments,
        bool_and(is_map) AS is_map,
        min(origin_path) AS path,
        min(entry) FILTER (WHERE entry['input'] <> '') AS entry,
        count(DISTINCT entry['input']) FILTER (WHERE entry['input'] <> '') = 1 AS has_one_input,
        min(namesake_input || ' (' || origin_path || ':' || namesake_line || ')') AS namesake
    FROM sources
    WHERE is_edited
    GROUP BY repetition_id
),

others AS (
    SELECT
        sources.repetition_id,
        sources.name,
        sources.kind = 'outside' AS is_outside,
        bool_or(
            list_contains(named.collections, (sources.reader_id, sources.source_number))
            OR (sources.role = 'filter' AND ((sources.is_own AND sources.is_counted) OR list_contains(named.readers, sources.reader_id)))
        ) AS orders,
        bool_or(sources.role = 'pick' AND sources.is_own AND list_contains(named.picked_arguments, sources.argument)) AS is_picked,
        bool_or(sources.role = 'driver' AND sources.is_own AND sources.is_counted) AS counts,
        bool_or(sources.role = 'driver' AND list_contains(named.readers, sources.reader_id)) AS counts_reader
    FROM sources
    INNER JOIN named ON sources.repetition_id = named.repetition_id
    LEFT JOIN drift_arguments AS tied ON sources.repetition_id = tied.repetition_id
    WHERE
        if(
            sources.calls = '', sources.is_near OR sources.is_at_home,
            sources.is_near AND (list_contains(named.calls, sources.calls) OR list_contains(named.output_routes, sources.output_route))
        )
        AND CASE sources.kind
            WHEN 'input' THEN NOT contains(sources.name, '[*]')
            WHEN 'literal' THEN sources.name LIKE 'local.%' AND sources.elements > 1 AND sources.via <> ''
            -- Not a document that only carries a list, nor an entry of an output, which may be one value.
            ELSE sources.kind = 'outside' AND NOT sources.is_fallback
                AND NOT regexp_matches(sources.name, 'decode\(\) in |\.outputs\.[^.]+\.')
        END
        AND NOT list_contains(named.way, regexp_extract(sources.name, '^(data\.)?[\w-]+\.[\w-]+'))
        AND NOT list_contains(named.way, sources.name)
        AND NOT list_has_any(coalesce(tied.other_names, []), list_append(string_split(sources.via, ' < '), sources.name))
    GROUP BY ALL
),

listed AS (
    SELECT
        repetition_id,
        list(name ORDER BY is_outside, name) FILTER (WHERE orders) AS ordering_lists,
        list(name ORDER BY is_outside, name) FILTER (WHERE counts AND orders IS NOT TRUE) AS counted_lists,
        list(name ORDER BY is_outside, name) FILTER (WHERE is_picked AND (orders OR counts) IS NOT TRUE) AS picked_lists,
        list(name) FILTER (WHERE counts_reader AND orders IS NOT TRUE) AS reader_lists
    FROM others
    GROUP BY repetition_id
),

nested AS (
    -- The lists within the collection's elements that are flattened into the same positions.
    SELECT
        sources.repetition_id,
        list(DISTINCT sources.name ORDER BY sources.name) AS names
    FROM sources
    INNER JOIN named ON sources.repetition_id = named.repetition_id
    WHERE sources.kind = 'input' AND sources.is_own AND NOT list_contains(named.way, sources.name)
        AND list_contains(named.collections, (sources.reader_id, sources.source_number))
        AND regexp_extract(sources.name, '^(var\.[\w.-]+)\[\*\]\.[\w-]+$', 1)
        = coalesce(named.variable, named.entry['input'])
    GROUP BY sources.repetition_id
),

fields AS (
    -- The part of its module's variable that the list is, where that variable is an object.
    SELECT
        sources.repetition_id,
        min(sources.name) AS name
    FROM sources
    INNER JOIN named ON sources.repetition_id = named.repetition_id
    WHERE sources.kind = 'input' AND sources.calls = '' AND starts_with(sources.name, named.entry['input'] || '.')
        AND NOT contains(sources.name, '[*]') AND list_contains(named.collections, (sources.reader_id, sources.source_number))
    GROUP BY sources.repetition_id
    HAVING count(DISTINCT sources.name) = 1
),

shared AS (
    SELECT DISTINCT sources.repetition_id
    FROM sources
    INNER JOIN named ON sources.repetition_id = named.repetition_id
    WHERE sources.entry['input'] = named.entry['input'] AND NOT sources.in_example
        -- Calls in different folders often have one name.
        AND (
            sources.entry['call'] <> named.entry['call']
            OR (
                list_contains(named.calls, sources.calls) AND len(regexp_extract_all(sources.calls, '\bmodule\.')) = 1
                AND NOT sources.is_near AND regexp_matches(sources.origin_path, '\.(tf|tofu)$')
                AND regexp_matches(named.path, '\.(tf|tofu)$')
            )
        )
),

handed AS (
    -- The one variable in which calls hand its module the instances that the collection shifts.
    SELECT
        sources.repetition_id,
        min(sources.entry['input']) AS input,
        list(sources.name) FILTER (WHERE sources.is_own) AS blocks,
        bool_and(sources.is_own AND NOT lists.is_passed_on) AS is_kept
    FROM sources
    INNER JOIN edited_collections AS edited ON sources.repetition_id = edited.repetition_id
    INNER JOIN ranked_collections AS lists
        ON sources.reader_id = lists.repetition_id AND edited.name = lists.name AND edited.path = lists.path
    WHERE sources.position_decides IS NOT NULL AND sources.entry['input'] <> ''
        AND list_contains(lists.leader_ids, sources.origin_repetition_id)
    GROUP BY sources.repetition_id
    HAVING count(DISTINCT sources.entry['input']) = 1
),

ranked AS (
    SELECT
        repetition_id,
        arg_min(name, preference) FILTER (WHERE is_fallback) AS fallback,
        arg_min(called, preference) FILTER (WHERE is_outer) AS outer_list,
        arg_min(called, preference) FILTER (WHERE drives AND NOT is_outer) AS inner_list,
        -- A caller's variable or document, of which the list is a part that has no name there.
        arg_min(regexp_extract(name, '^[^\[]+') || ' (' || path || ':' || line || ')', preference)
        FILTER (WHERE (is_document OR kind = 'input' AND ends_with(name, '[*]')) AND contains(via, ' < module.')) AS outer_input,
        list(DISTINCT name) AS names
    FROM ranked_collections
    WHERE NOT in_example
    GROUP BY repetition_id
)

SELECT
    ranked.*,
    list_filter(
        list_concat(coalesce(nested.names, []), coalesce(listed.ordering_lists, [])),
        LAMBDA name: (ranked.outer_list IS NOT NULL AND name IN (ranked.outer_list, ranked.inner_list)) IS NOT TRUE
    ) AS ordering_lists,
    if(ranked.outer_list IS NULL, listed.counted_lists, NULL) AS counted_lists,
    if(len(listed.reader_lists) = 1, listed.reader_lists[1], NULL) AS sizing_list,
    listed.picked_lists,
    named.is_map,
    named.measured_arguments,
    named.counted_at,
    list_filter(named.paired_lists, LAMBDA name: NOT list_contains(named.way, name)) AS paired_lists,
    named.way,
    named.namesake,
    coalesce(fields.name, named.entry['input']) AS own_input,
    named.has_one_input,
    handed.input AS handed_input,
    handed.blocks AS handed_blocks,
    handed.is_kept AS is_handed_unchanged,
    if(shared.repetition_id IS NULL, NULL, own_input) AS shared_input
FROM ranked
LEFT JOIN named ON ranked.repetition_id = named.repetition_id
LEFT JOIN listed ON ranked.repetition_id = listed.repetition_id
LEFT JOIN nested ON ranked.repetition_id = nested.repetition_id
LEFT JOIN fields ON ranked.repetition_id = fields.repetition_id
LEFT JOIN handed ON ranked.repetition_id = handed.repetition_id
LEFT JOIN shared ON ranked.repetition_id = shared.repetition_id
