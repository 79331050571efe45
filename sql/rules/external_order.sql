-- An argument that forces replacement takes a fixed position in a list whose order a data source
-- or provider decides, or the whole of that order.
WITH uses AS (
    SELECT
        facts.repo,
        facts.module_dir,
        facts.path,
        facts.line,
        facts.address,
        facts.listing,
        min(facts.listing_type) AS listing_type,
        listing(list(DISTINCT facts.input ORDER BY facts.input) FILTER (WHERE facts.input IS NOT NULL)) AS input,
        min(facts.index_path || ':' || facts.index_line) FILTER (WHERE facts.index_path <> facts.path) AS indexed_at,
        min(facts.listing_path) FILTER (
            WHERE facts.listing_repo = facts.repo AND facts.listing_dir <> facts.module_dir
        ) AS listed_in,
        bool_or(facts.is_set) AS is_set,
        bool_or(facts.is_cut) AS is_cut,
        list(DISTINCT facts.argument ORDER BY facts.argument) AS arguments,
        -- Without the call, which the finding stands on.
        list_sort(list(DISTINCT regexp_replace(facts.resource, '^module\.[^.]+\.', ''))) AS replaced,
        list(DISTINCT facts.fixed_index ORDER BY facts.fixed_index)
        FILTER (WHERE facts.fixed_index IS NOT NULL) AS indexes,
        ends_with(facts.listing, '.domain_validation_options') AS is_validation,
        -- A record that only validates a certificate serves nobody.
        if(is_validation, NULL, max(if(retention.outcome = 'deleted', 'data', types.holds))) AS holds,
        bool_or(retention.outcome = 'deleted') AS has_volumes,
        bool_and(facts.is_draw) AS is_draw,
        bool_or(counts.most = 0) IS TRUE AS is_off
    FROM external_order_facts AS facts
    LEFT JOIN provider_types AS types ON facts.type = types.type
    LEFT JOIN retention_facts AS retention
        ON facts.resource_repo = retention.repo AND facts.resource_dir = retention.module_dir
            AND facts.resource_address = retention.address
    LEFT JOIN instance_counts AS counts
        ON facts.repo = counts.repo AND facts.module_dir = counts.module_dir AND facts.address = counts.address
    -- A module's use of its own listing is reported there, and an input need not be what brings it.
    WHERE NOT EXISTS (
        SELECT 1 FROM module_calls AS calls
        WHERE facts.repo = calls.repo AND facts.module_dir = calls.module_dir AND facts.address = calls.address
            AND facts.listing_repo = calls.target_repo AND facts.listing_dir = calls.target_dir
    )
    GROUP BY facts.repo, facts.module_dir, facts.path, facts.line, facts.address, facts.listing
),

keyed AS (
    -- A key may come from the same position, and ignore_changes cannot keep a key.
    SELECT DISTINCT
        repo,
        module_dir,
        address,
        TRUE AS has_keys
    FROM repetition_facts
    WHERE construct = 'for_each'
),

placed AS (
    -- What is replaced if what it reads of a block changes, directly or in a local value.
    SELECT
        reads.repo,
        reads.module_dir,
        coalesce(locals.target, reads.target) AS address,
        list(DISTINCT reads.address ORDER BY reads.address) AS readers,
        list(DISTINCT reads.address ORDER BY reads.address) FILTER (WHERE types.holds = 'data') AS holders,
        max(if(retention.outcome = 'deleted', 'data', types.holds)) AS readers_hold
    FROM block_references AS reads
    INNER JOIN provider_types AS types ON split_part(reads.address, '.', 1) = types.type
    INNER JOIN provider_arguments AS arguments ON types.type = arguments.type AND reads.argument = arguments.argument
    LEFT JOIN block_references AS locals
        ON reads.repo = locals.repo AND reads.module_dir = locals.module_dir AND reads.target = locals.address
            AND starts_with(locals.address, 'local.')
    LEFT JOIN retention_facts AS retention
        ON reads.repo = retention.repo AND reads.module_dir = retention.module_dir AND reads.address = retention.address
    WHERE arguments.on_change = 'replace'
    GROUP BY ALL
),

worded AS (
    SELECT
        *,
        -- A draw is nothing but its result, so all that reads it counts.
        if(input IS NULL AND holds IS NULL, listing(if(is_draw, readers, holders)), NULL) AS dependants,
        CASE WHEN dependants IS NULL THEN NULL WHEN is_draw THEN readers_hold ELSE 'data' END AS dependants_hold,
        regexp_matches(listing_type, 'zones$') AS is_zones,
        list_sort(list_distinct(list_transform(arguments, LAMBDA argument: top_argument(argument)))) AS top_arguments,
        if(input IS NULL AND has_keys IS NULL, ' If any will do, add ' || full_listing(top_arguments) || ' to ignore_changes.', '')
            AS ignoring,
        concat(
            CASE
                WHEN indexes IS NOT NULL
                    THEN if(len(indexes) = 1, 'position ', 'positions ') || listing(indexes::VARCHAR[])
                WHEN is_cut THEN 'a slice'
                ELSE 'the order'
            END,
            ' of ', listing, coalesce(', taken at ' || indexed_at, ' (' || listed_in || ')')
        ) AS taken
    FROM uses
    LEFT JOIN placed USING (repo, module_dir, address)
    LEFT JOIN keyed USING (repo, module_dir, address)
)

SELECT
    repo,
    module_dir,
    path,
    line,
    address,
    listing AS discriminator,
    listing || coalesce('[' || indexes[1] || ']', '') AS expression,
    if(is_off OR (holds IS NULL AND dependants_hold IS NULL), 'low', 'medium') AS severity,
    'medium' AS confidence,
    concat(
        if(len(arguments) > 1, 'The values of ', 'The value of '), listing(arguments),
        ' in the module, which ' || if(len(arguments) > 1, 'come', 'comes') || ' through ' || input || ',',
        if(len(arguments) > 1, ' depend on ', ' depends on '), taken, '. ',
        CASE
            WHEN is_validation THEN 'The provider orders that set, not the certificate''s arguments, so adding or removing a domain'
            WHEN is_set THEN 'That is a set, in the order of its values, so a member that comes or goes'
            WHEN is_zones THEN 'The cloud decides that list, so a zone that is added, enabled or unavailable'
            ELSE 'The data source decides that order, so a result that comes, goes or moves'
        END,
        ' can change it', if(is_validation, '', ' with no edit here'), '. The plan then replaces ',
        if(input IS NULL, 'this resource', 'the module''s ' || listing(replaced)),
        CASE
            WHEN is_draw AND dependants IS NULL THEN ', and so changes its result for whatever reads it'
            WHEN has_volumes THEN ', with any data on inline volumes'
            WHEN len(replaced) > 1 THEN ', and so loses ' || if(holds = 'data', 'data', 'an ' || holds)
            ELSE ', which holds ' || if(holds = 'data', 'data', 'an ' || holds)
        END,
        ', and with it may replace ' || dependants,
        ', which may lose ' || if(dependants_hold = 'data', 'data', 'an ' || dependants_hold),
        '.',
        if(is_off, ' With the inputs that were found it has no instances, so it is harmless today.', '')
    ) AS message,
    CASE
        WHEN is_validation
            THEN 'Select the element by its domain_name, or use for_each over the set, keyed by domain_name,'
                || ' with a moved block for each record. That needs version 3 of the AWS provider, or later.'
        WHEN is_zones
            THEN 'Write out the zones that are in use today, in a variable or a local value, and use those instead.'
                || ignoring
        -- Sorted or not, a list with another member is drawn from again.
        WHEN is_draw
            THEN 'Write out the result that is in use today, and use that instead. Or keep the draw, and add '
                || full_listing(top_arguments) || ' to its ignore_changes.'
        WHEN indexes IS NULL AND NOT is_cut
            THEN 'Wrap the list in sort(), so that only its members count. That may itself replace the resource once.'
        -- A copy of an address goes stale when the name moves, and so does one that is ignored.
        WHEN starts_with(listing_type, 'dns_')
            THEN 'The lookup is there to follow the name, so keep it, and let a new answer replace the resource. If the name'
                || ' has a single record, read it with one(), which fails on a second. Otherwise use every record.'
        ELSE 'Write out what is in use today, or look it up by its name or a tag, and use that instead.' || ignoring
    END AS advice
FROM worded
