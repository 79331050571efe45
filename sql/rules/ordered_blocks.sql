-- A dynamic block fills a list-typed block from a list, and a change of position replaces the resource.
-- Blocks without a name, such as network interfaces, are usually known by their position on purpose.
WITH dynamics AS (
    SELECT
        facts.repo,
        facts.module_dir,
        facts.path,
        facts.line,
        facts.address,
        facts.label,
        types.holds,
        bool_or(facts.is_named) AS is_named,
        bool_or(facts.has_static_twin) AS has_static_twin,
        min(facts.expression) AS expression,
        arg_min(facts.origin_name, (facts.origin_number, facts.origin_name)) AS collection,
        bool_or(facts.origin_kind = 'outside') AS is_outside,
        list(DISTINCT facts.argument ORDER BY facts.argument) AS arguments
    FROM block_order_facts AS facts
    LEFT JOIN provider_types AS types ON facts.type = types.type
    GROUP BY ALL
)

SELECT
    repo,
    module_dir,
    path,
    line,
    address,
    label AS discriminator,
    expression,
    CASE WHEN NOT is_named THEN 'info' WHEN holds IS NULL THEN 'low' ELSE 'medium' END AS severity,
    'medium' AS confidence,
    concat(
        'The ', label, ' blocks come in the order of ', collection, ', and the provider compares them by position. ',
        if(is_outside, 'When the data source returns another order, that', 'Even reordering that list'),
        ' changes their ', listing(arguments), ', and so replaces this resource',
        CASE holds WHEN 'data' THEN ', which holds data' WHEN 'address' THEN ', which holds an address' END, '.'
    ) AS message,
    concat(
        if(is_named, 'Give', 'If their order means nothing, give'),
        ' the dynamic block a map, which is always visited in the order of its keys. Choose keys that sort as the',
        ' blocks stand today, or the change itself replaces the resource once.',
        if(
            has_static_twin,
            ' A static ' || label || ' block reads that list too: fold it into the map, or give it a value of its own.',
            ''
        ),
        if(is_outside, '', ' Until then, note beside the list that it must not be reordered.')
    ) AS advice
FROM dynamics
