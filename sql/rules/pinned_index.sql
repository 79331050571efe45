-- A fixed index into a positional block, or into a list of a keyed block's instances. The instances
-- of a spread pool keep their numbers, and those that a shift only retags stay the same objects.
-- It is info where no edit is shown to change what is read. Outputs that read the same instances
-- are mended together, so the first stands for the rest, which are info too.
WITH RECURSIVE sized_by_lists (repetition_id) AS (
    SELECT repetition_id FROM repetition_sources
    WHERE role = 'driver' AND kind NOT IN ('block', 'range')
    UNION
    SELECT sources.repetition_id
    FROM repetition_sources AS sources
    INNER JOIN sized_by_lists ON sources.origin_repetition_id = sized_by_lists.repetition_id
    WHERE sources.role = 'driver'
),

pins AS (
    SELECT
        reads.repo,
        reads.module_dir,
        reads.path,
        reads.line,
        reads.address,
        reads.target,
        reads.target_repetition_id,
        min(reads.target_repo) AS target_repo,
        min(reads.target_dir) AS target_dir,
        effects.repetition_id IS NULL AS is_keyed,
        -- A called module has other callers, and the list we would name may be one of theirs.
        reads.repo = reads.target_repo AND reads.module_dir = reads.target_dir AS is_own,
        bool_or(effects.construct = 'for_each' AND NOT starts_with(reads.fixed_index, '"')) IS TRUE OR is_keyed AS is_listed,
        bool_and(reads.is_offset) AS is_offset,
        bool_and((
            contexts.context IS NOT NULL
            OR effects.severity = 'info' OR effects.at_rest = 'single'
            OR effects.is_unedited OR effects.edited['is_closed']
            OR effects.edited['kind'] = 'outside' AND regexp_matches(effects.edited['name'], '^data\.\w+zones\.')
            -- A member of a pool is meant by its number, whatever settings it takes from lists.
            OR effects.construct = 'count' AND NOT (effects.names_instances AND is_own)
            AND effects.repetition_id NOT IN (SELECT sized.repetition_id FROM sized_by_lists AS sized)
            OR effects.effect IN ('ignored', 'provision')
        ) IS TRUE) AS is_steady,
        list(DISTINCT reads.fixed_index ORDER BY reads.fixed_index) AS indexes,
        list_transform(indexes, LAMBDA written: reads.target || '[' || written || ']') AS instances,
        if(len(indexes) = 1, 'position ', 'positions ') || listing(indexes) AS positions
    FROM read_facts AS reads
    LEFT JOIN drift_effects AS effects
        ON reads.target_repetition_id = effects.repetition_id AND effects.pattern = 'positional'
    LEFT JOIN index_context_facts AS contexts
        ON reads.repo = contexts.repo AND reads.path = contexts.path AND reads.read_offset = contexts.read_offset
    WHERE reads.fixed_index IS NOT NULL AND coalesce(NOT effects.is_spread, reads.is_listed)
        AND (
            effects.effect = 'update' AND list_has_all(['tags', 'labels', 'description'], effects.arguments)
            AND NOT list_contains(effects.arguments, coalesce(replace(reads.attribute, '_all', ''), ''))
        ) IS NOT TRUE
    GROUP BY
        reads.repo, reads.module_dir, reads.path, reads.line, reads.address, reads.target,
        reads.target_repetition_id, is_keyed, is_own
),

first_outputs AS (
    SELECT
        repo,
        module_dir,
        target_repetition_id,
        indexes,
        first(address ORDER BY path, line, address) AS address
    FROM pins
    WHERE starts_with(address, 'output.') AND is_own AND NOT is_steady
    GROUP BY repo, module_dir, target_repetition_id, indexes
),

keyed_by_callers AS (
    SELECT repetition_id FROM repetition_sources
    WHERE role = 'driver' AND (name LIKE 'var.%' OR contains(via, 'var.'))
),

calls AS (
    -- The call of that block's module that the reader refers to, where it refers to only one.
    SELECT
        pins.repo,
        pins.module_dir,
        pins.address,
        pins.target_repetition_id,
        min(called.address) AS call_address
    FROM pins
    INNER JOIN block_references AS reads
        ON pins.repo = reads.repo AND pins.module_dir = reads.module_dir AND pins.address = reads.address
    INNER JOIN module_calls AS called
        ON reads.repo = called.repo AND reads.module_dir = called.module_dir AND reads.target = called.address
            AND pins.target_repo = called.target_repo AND pins.target_dir = called.target_dir
    GROUP BY pins.repo, pins.module_dir, pins.address, pins.target_repetition_id
    HAVING count(DISTINCT called.address) = 1
),

inputs AS (
    -- The one variable of its module by which a list comes to size a block.
    SELECT
        repetition_id,
        min(regexp_extract(via, 'var\.[\w-]+')) AS name
    FROM repetition_sources
    WHERE role = 'driver'
    GROUP BY repetition_id
    HAVING bool_and(starts_with(via, 'var.') IS TRUE) AND count(DISTINCT regexp_extract(via, 'var\.[\w-]+')) = 1
),

indexed_lists AS (
    -- The lists that count some block or feed the target, and that the reader reads by a fixed index as well.
    SELECT
        pins.repo,
        pins.module_dir,
        pins.address,
        list(DISTINCT lists.name ORDER BY lists.name) AS names
    FROM pins
    INNER JOIN repetition_facts AS facts ON pins.repo = facts.repo AND pins.module_dir = facts.module_dir
    INNER JOIN fixed_list_facts AS lists ON facts.repetition_id = lists.repetition_id AND pins.address = lists.reader
    WHERE lists.is_repeated_over OR lists.repetition_id = pins.target_repetition_id
    GROUP BY pins.repo, pins.module_dir, pins.address
),

passed AS (
    -- The list that the reader's own module passes, where it has only one for that block and call.
    SELECT
        pins.repo,
        pins.module_dir,
        pins.address,
        pins.target_repetition_id,
        min(concat(written_list(lists.name), ' (', lists.path, ':', lists.line, ')')) AS described
    FROM pins
    INNER JOIN ranked_collections AS lists ON pins.target_repetition_id = lists.repetition_id AND pins.repo = lists.repo
    LEFT JOIN calls
        ON pins.repo = calls.repo AND pins.module_dir = calls.module_dir AND pins.address = calls.address
            AND pins.target_repetition_id = calls.target_repetition_id
    WHERE NOT pins.is_own AND lists.drives AND lists.elements > 0
        AND contains(lists.via, ' < ' || calls.call_address || '.') IS NOT FALSE
        AND coalesce(nullif(regexp_extract(lists.path, '^(.*)/', 1), ''), '.') = pins.module_dir
    GROUP BY pins.repo, pins.module_dir, pins.address, pins.target_repetition_id
    HAVING count(DISTINCT concat_ws(':', lists.name, lists.path, lists.line)) = 1
)

SELECT
    pins.repo,
    pins.module_dir,
    pins.path,
    pins.line,
    pins.address,
    pins.target AS discriminator,
    if(pins.is_keyed, 'values(' || pins.target || ')[' || pins.indexes[1] || ']', pins.instances[1]) AS expression,
    if(pins.is_own, pins.target_repetition_id, NULL) AS repetition_id,
    if(pins.is_steady OR first_outputs.address IS NOT NULL, 'info', 'low') AS severity,
    'high' AS confidence,
    CASE
        WHEN pins.is_keyed
            THEN concat(
                'This reads ', pins.positions, ' of a list of the instances of ', pins.target, if(pins.is_own, '', ' in ' || coalesce(calls.call_address, 'a called module')),
                ', which are in the order of their keys. When a key comes or goes at or before that place,',
                ' it silently points at another.'
            )
        ELSE concat(
            'This reads ',
            CASE
                WHEN pins.is_offset THEN pins.positions || ' of a concat, where that falls among the instances of ' || pins.target
                WHEN pins.is_listed THEN pins.positions || ' of a list of the instances of ' || pins.target
                ELSE listing(pins.instances)
            END,
            if(pins.is_own, '', ' in ' || coalesce(calls.call_address, 'a called module')), ', and which instance has that index depends on ',
            coalesce(
                edited.described, passed.described,
                'the order of the list that its module takes as ' || inputs.name, 'the order of a list in that module or its call'
            ),
            '. After an edit there it silently points at another.'
        )
    END || coalesce(' The finding for ' || first_outputs.address || ' stands for every output that reads the same.', '') AS message,
    CASE
        WHEN NOT pins.is_own THEN 'Select the instance by a name or an attribute, from an output that carries one. Add it if need be.'
        WHEN pins.is_keyed AND EXISTS (
            SELECT 1
            FROM repetition_facts AS theirs
            INNER JOIN repetition_facts AS own ON theirs.repo = own.repo AND theirs.module_dir = own.module_dir
            WHERE theirs.repetition_id = pins.target_repetition_id AND own.address = pins.address
                AND own.construct = 'for_each' AND own.expression IN (theirs.expression, theirs.address)
        )
            THEN 'This block has the same keys. If each instance is meant to read its own, refer to ' || pins.target
                || '[each.key], which changes what the others read today. If all are meant to share one, name its key.'
        WHEN pins.is_keyed AND pins.target_repetition_id IN (SELECT keyed_by_callers.repetition_id FROM keyed_by_callers)
            THEN 'The keys depend on an input, so take the key as an input too, set it to the one that has that position'
                || ' today, and refer to ' || pins.target || '[var.KEY].'
        WHEN pins.is_keyed THEN 'Refer to the instance by the key that has that position today: ' || pins.target || '["KEY"].'
            || if(pins.target LIKE 'data.%', ' If the keys differ between deployments, select it by a name, tag or zone instead.', '')
        WHEN remedies.remedy <> 'rekey' THEN 'Follow the advice for ' || pins.target || '; the index can then stay.'
        ELSE 'Give ' || pins.target || ' stable keys, and refer to the instance by its key.'
            || if(
                edited.name LIKE 'var.%',
                ' The keys then depend on an input, so take that key as an input too.', ''
            )
            || coalesce(
                ' This block also reads ' || nullif(full_listing(indexed_lists.names), '') || ' by a fixed index: select by'
                || ' name there too, or an edit changes that value while this reference stays.', ''
            )
    END AS advice
FROM pins
LEFT JOIN first_outputs
    ON pins.repo = first_outputs.repo AND pins.module_dir = first_outputs.module_dir
        AND pins.target_repetition_id = first_outputs.target_repetition_id AND pins.indexes = first_outputs.indexes
        AND starts_with(pins.address, 'output.') AND pins.address <> first_outputs.address AND NOT pins.is_steady
LEFT JOIN calls
    ON pins.repo = calls.repo AND pins.module_dir = calls.module_dir AND pins.address = calls.address
        AND pins.target_repetition_id = calls.target_repetition_id
LEFT JOIN inputs ON pins.target_repetition_id = inputs.repetition_id
LEFT JOIN passed
    ON pins.repo = passed.repo AND pins.module_dir = passed.module_dir AND pins.address = passed.address
        AND pins.target_repetition_id = passed.target_repetition_id
LEFT JOIN indexed_lists
    ON pins.repo = indexed_lists.repo AND pins.module_dir = indexed_lists.module_dir AND pins.address = indexed_lists.address
LEFT JOIN drift_remedies AS remedies ON pins.target_repetition_id = remedies.repetition_id
LEFT JOIN edited_collections AS edited ON pins.target_repetition_id = edited.repetition_id AND pins.is_own
