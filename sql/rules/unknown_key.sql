-- Keys or a count that need a value known only after apply. It ranks lower where one upstream
-- resource is all that is needed, since plans work for as long as that exists.
WITH given_lookups AS (
    -- The data sources that read only inputs, in modules that only examples call.
    SELECT
        reads.repo,
        reads.module_dir,
        reads.address
    FROM block_references AS reads
    INNER JOIN module_calls AS calls ON reads.repo = calls.target_repo AND reads.module_dir = calls.target_dir
    LEFT JOIN example_paths AS examples ON calls.path = examples.path
    WHERE starts_with(reads.address, 'data.')
    GROUP BY reads.repo, reads.module_dir, reads.address
    HAVING bool_and(starts_with(reads.target, 'var.') AND examples.path IS NOT NULL)
),

made AS (
    -- The resources that a data source's arguments refer to. It waits for them without any depends_on.
    SELECT
        repo,
        module_dir,
        address,
        listing(list(DISTINCT target ORDER BY target)) AS resources
    FROM block_references
    WHERE starts_with(address, 'data.') AND argument <> 'depends_on' AND regexp_matches(target, '^\w+_\w+\.')
    GROUP BY repo, module_dir, address
),

late AS (
    SELECT
        faults.* REPLACE (if(made.resources IS NULL, faults.obstacle, 'reference') AS obstacle),
        coalesce(faults.upstream || '.', '') || faults.subject AS attribute,
        coalesce(upstream.pattern <> 'toggle' AND NOT faults.is_deferred AND NOT faults.of_one_instance, FALSE)
        -- A data source is late only for an instance whose own arguments are.
        AND NOT coalesce(starts_with(faults.upstream, 'data.'), FALSE)
        -- A set of one value is made from one instance.
        AND NOT coalesce(own.construct = 'for_each' AND own.max_instances <= 1, FALSE) AS upstream_repeats,
        (faults.obstacle = 'filter' OR (NOT faults.in_keys AND faults.has_written_keys)) IS TRUE AS in_condition,
        faults.in_keys IS NOT TRUE AND (own.conditions > 0 OR regexp_matches(own.expression, '\sif\s')) IS TRUE AS may_be_in_condition,
        if(faults.obstacle IN ('compact', 'distinct'), listing(list_sort(faults.thinning_calls)), NULL) AS thinning,
        regexp_matches(faults.subject, '(^|_)(id|arn|self_link)$') AS is_id,
        if(faults.subject = 'id', types.id_copies, NULL) AS known_twin,
        concat(' (', faults.obstacle_path, ':', faults.obstacle_line, ')') AS obstacle_place,
        coalesce(made.resources, listing(words(faults.awaited))) AS awaited_blocks,
        if(made.resources IS NULL, NULL, faults.obstacle_address) AS also_held_by,
        list_sort(list_filter(faults.certain_attributes, LAMBDA other: other <> attribute)) AS others,
        (faults.repetition_id, attribute) IN (
            SELECT (sources.repetition_id, sources.name) FROM repetition_sources AS sources
            WHERE sources.role = 'driver' AND sources.kind = 'outside' AND NOT regexp_matches(sources.name, '^(data|module)\.')
        ) AS is_sized_by_provider,
        types.provider,
        types.provider_version
    FROM key_faults AS faults
    LEFT JOIN classified_repetitions AS upstream
        ON faults.upstream_repetition_id = upstream.repetition_id
    LEFT JOIN repetition_facts AS own ON faults.repetition_id = own.repetition_id
    LEFT JOIN provider_types AS types ON faults.upstream_type = types.type
    LEFT JOIN given_lookups AS given
        ON faults.upstream_repo = given.repo AND faults.upstream_dir = given.module_dir AND faults.upstream = given.address
    LEFT JOIN made
        ON faults.obstacle = 'depends_on' AND faults.upstream_repo = made.repo AND faults.upstream_dir = made.module_dir
            AND faults.upstream = made.address
    -- What an example passes to a library says nothing about the library.
    WHERE faults.kind = 'after_apply' AND (faults.confirmed OR given.address IS NULL)
),

lookups AS (
    -- The data source through which a count or for_each must get its value, as it reads nothing else.
    SELECT
        repo,
        module_dir,
        address,
        min(target) AS lookup
    FROM block_references
    WHERE argument IN ('count', 'for_each')
    GROUP BY repo, module_dir, address
    HAVING count(DISTINCT target) = 1 AND starts_with(min(target), 'data.')
),

sites AS (
    SELECT
        *,
        if(starts_with(address, 'data.'), '', ' Add a moved block for each existing instance whose key changes.') AS moves
    FROM key_sites
    LEFT JOIN lookups USING (repo, module_dir, address)
)

SELECT
    repeated.repo,
    repeated.module_dir,
    repeated.path,
    repeated.line,
    repeated.address,
    repeated.input AS discriminator,
    repeated.expression,
    repeated.repetition_id,
    if(late.upstream_repeats, 'high', 'medium') AS severity,
    CASE
        WHEN mismatches.caveat IS NOT NULL THEN if(late.confirmed, 'medium', 'low')
        ELSE if(late.confirmed, 'high', 'medium')
    END AS confidence,
    concat(
        repeated.introduction,
        CASE
            WHEN repeated.construct = 'count' THEN 'The count needs '
            WHEN late.in_condition THEN 'A condition that decides which keys there are needs '
            ELSE 'The keys need '
        END,
        CASE WHEN repeated.input IS NULL AND NOT starts_with(late.attribute, 'data.')
            THEN repeated.lookup || ', and that needs '
        END,
        late.attribute,
        CASE
            WHEN late.upstream_repo <> repeated.repo
                THEN ' (' || late.upstream_path || ' in ' || late.upstream_repo || ')'
            WHEN late.upstream_dir <> repeated.module_dir THEN ' (' || late.upstream_path || ')'
        END,
        CASE late.obstacle
            WHEN 'depends_on'
                THEN concat(
                    '. The depends_on of ', late.obstacle_address, late.obstacle_place,
                    ' puts off reading that until apply, whenever ', late.awaited_blocks, ' has changes'
                )
            WHEN 'reference'
                THEN concat(
                    '. That data source refers to ', late.awaited_blocks,
                    ', so it is read only during apply whenever that has changes'
                )
            ELSE ', which is known only after apply'
                || if(starts_with(late.upstream, 'data.'), ', as an argument of that data source is', '')
        END,
        CASE
            WHEN late.obstacle IN ('try', 'can')
                THEN concat(
                    ', only because ', late.obstacle, '()', late.obstacle_place,
                    ' gives up on a whole value if any part of it is unknown'
                )
        END,
        '. The same goes for ' || listing(late.others),
        '. The length of the list is unknown only because of ' || late.thinning || ', which must see each value to keep or drop it',
        '. A caller passes ' || if(len(late.others) > 0, late.attribute, 'it') || ' in, through the argument ' || late.passed_in,
        '. Plans work as long as ',
        CASE
            WHEN late.is_deferred THEN 'it has none, and fail in a new environment or after an edit to it.'
            WHEN late.upstream_repeats
                THEN 'every instance of it already exists, and fail whenever one is added or replaced.'
            ELSE 'what it comes from already exists, and fail in a new environment or when that is'
                || ' replaced.'
        END,
        mismatches.caveat
    ) AS message,
    CASE
        WHEN late.obstacle IN ('try', 'can') AND repeated.input IS NULL
            THEN concat(
                'Take ', late.obstacle, '() off that value. If an attribute may be missing, read it with lookup() or test',
                ' contains(keys(...), "name"), which both look past unknown values. No key changes.'
            )
        WHEN late.thinning IS NOT NULL AND repeated.input IS NULL
            THEN concat(
                'Drop ', late.thinning, ': a list of unknown values has a known length. Leave out what may be absent or',
                ' repeated by a condition from configuration, as in concat(ids, var.enabled ? [id] : []), and keep the order.'
            )
        WHEN late.obstacle = 'depends_on' AND late.obstacle_address = late.upstream
            THEN concat(
                'Remove the depends_on, if what the data source finds exists before the apply. If ', late.awaited_blocks,
                ' makes it, take the ', if(repeated.construct = 'count', 'count', 'keys'),
                ' from the configuration of that instead.'
            )
        WHEN late.obstacle = 'depends_on'
            THEN concat(
                'Remove the depends_on from ', late.obstacle_address, ', since it holds back every data source inside.',
                ' To keep the order, pass an attribute or output of ', late.awaited_blocks,
                ' to the resources that must wait for it. If the data source itself must, take the ',
                if(repeated.construct = 'count', 'count', 'keys'), ' from the configuration instead.'
            )
        WHEN late.obstacle = 'reference'
            THEN concat(
                'Take the ', if(repeated.construct = 'count', 'count', 'keys'), ' from the configuration, or give ',
                late.upstream, ' its arguments from variables or local values that do not need ', late.awaited_blocks,
                ' to exist.', ' The second way also needs the depends_on of ' || late.also_held_by || ' removed.'
            )
        WHEN late.known_twin IS NOT NULL AND late.upstream_repo IN (SELECT repos.repo FROM repos)
            THEN concat(
                coalesce(
                    'In the argument ' || late.passed_in || ', pass that resource''s ' || late.known_twin || ' instead of its id',
                    'Read ' || late.upstream || '.' || late.known_twin || ' instead'
                ),
                ': it has the same value, and',
                ' is known at plan time if the configuration sets it.',
                if(len(late.others) > 0, ' Replace each of the others with a value from the configuration too.', '')
            )
        WHEN repeated.input IS NOT NULL
            THEN concat(
                'Give ', repeated.input, ' a value that is known at plan time, such as one built from names in',
                ' the configuration, or use an input that takes a map with keys you write, if the module has',
                ' one. Otherwise apply ', coalesce(late.upstream, 'what it comes from'), ' first, with -target.'
            )
        WHEN late.is_sized_by_provider AND NOT late.in_condition AND (repeated.max_instances <= 1) IS NOT TRUE
            THEN concat(
                'Only the provider knows how many elements there are. If that number is always the same, or follows from',
                ' the number or list that sizes the resource, use it as the count and read the elements by index.',
                if(repeated.construct = 'count', NULL, repeated.moves),
                ' Otherwise apply ', regexp_extract(late.attribute, '^[\w-]+\.[\w-]+'),
                ' first, with -target or in a root module of its own.'
            )
        WHEN starts_with(late.upstream, 'data.') AND repeated.construct = 'for_each' AND NOT (late.in_condition OR late.may_be_in_condition)
            THEN concat(
                if(
                    late.is_id,
                    'Pass in what ' || late.upstream || ' looks up as a map from names written in the configuration'
                    || ' to IDs, with each object once, and key the instances by those names.',
                    'Take ' || late.subject || ' from the variable or local value that sets it where the object is'
                    || ' made, instead of looking it up with ' || late.upstream || '. If none does, key the instances'
                    || ' by names written in the configuration.'
                ),
                repeated.moves
            )
        WHEN repeated.construct = 'count' AND (repeated.max_instances <= 1) IS NOT TRUE
            THEN 'Take the count from configuration: any length from the number or list that sizes what is measured,'
                || ' and any condition from a bool variable or the condition that creates the upstream resource.'
        WHEN repeated.construct = 'count'
            THEN 'Decide the count from configuration, such as a bool variable or the condition'
                || ' that creates the upstream resource.'
        WHEN late.in_condition
            THEN 'Decide the condition from configuration, such as a bool variable or the condition'
                || ' that creates the upstream resource. No key changes.'
        ELSE concat(
            if(
                late.may_be_in_condition,
                'If a condition or filter tests that value, decide it from configuration instead, such as a bool variable.'
                || ' If the keys are made from it, use',
                'Use'
            ),
            ' a map whose keys come from the configuration, such as written names, or any stable keys of the block that makes the values.',
            ' Keep the unknown values as its values, read them from each.value, and do not filter by them.', repeated.moves
        )
    END AS advice
FROM late
INNER JOIN sites AS repeated ON late.repetition_id = repeated.repetition_id
LEFT JOIN version_mismatches AS mismatches
    ON late.upstream_repo = mismatches.repo
        AND late.upstream_dir = mismatches.module_dir
        AND late.provider = mismatches.provider
        AND late.provider_version = mismatches.provider_version
        -- No version of a provider knows these sooner.
        AND NOT (late.subject IN ('id', 'arn', 'self_link') OR starts_with(late.upstream, 'data.'))
