-- A count or for_each that Terraform refuses, for any values or for an environment's own.
WITH explanations (refusal, problem, advice) AS (
    VALUES
    ('both arguments', 'The block has both count and for_each', 'Keep for_each, and move the condition into it as a filter.'),
    ('list', 'for_each is given a list, and takes only a map or a set of strings', 'Make it a map, with a key written for each element. A list of strings can be wrapped in toset() instead.'),
    ('set of non-strings', 'for_each is given a set whose elements are not strings', 'Convert numbers with tostring(), or build a map keyed by each element''s name.'),
    ('duplicate keys', 'Two elements give the same key', 'Remove the duplicate from the values or, if both are meant to exist, add to the key what tells them apart.'),
    ('negative', 'The count is negative', 'Bound it with max(0, ...).'),
    ('fractional', 'The count is not a whole number', 'Round it with ceil() or floor().'),
    ('not a number', 'The count is not a number', 'Use length() for a collection, and write a condition as condition ? 1 : 0.'),
    ('wrong type', 'for_each is given a single value, and takes only a map or a set of strings', 'Make a set of it, with toset([...]).'),
    ('null', 'for_each, or an element of its set, is null', 'Use an empty map or set in place of null, and leave null elements out.')
),

refusals AS (
    SELECT
        repetition_id,
        NULL AS place,
        FALSE AS by_example,
        CASE
            WHEN has_both THEN if(construct = 'for_each', 'both arguments', NULL)
            -- Terraform 0.11, which quotes every expression, gave a list of instances only for a splat.
            WHEN construct = 'count' AND expression LIKE '"%' AND NOT regexp_matches(expression, '\.\*\.|\[\*\]') THEN NULL
            WHEN construct = 'count' AND certain_kind IN ('bool', 'list', 'set', 'map') THEN 'not a number'
            WHEN construct = 'count' THEN if(max_instances < 0, 'negative', NULL)
            -- An import block takes a list too.
            WHEN construct = 'dynamic' OR block_kind = 'import' THEN NULL
            WHEN certain_kind = 'list' THEN 'list'
            WHEN certain_kind IN ('string', 'number', 'bool') THEN 'wrong type'
            WHEN certain_kind = 'set' AND certain_element_kind IN ('number', 'bool', 'list', 'map')
                THEN 'set of non-strings'
        END AS refusal
    FROM repetition_facts
    -- Instances disprove a refusal for any values.
    WHERE repetition_id NOT IN (SELECT known.repetition_id FROM expansions AS known WHERE known.outcome = 'known')
    UNION ALL
    SELECT
        outcomes.repetition_id,
        concat(
            nullif(outcomes.repo, facts.repo) || ', ', outcomes.root, ', ' || nullif(outcomes.environment, 'default')
        ) AS place,
        outcomes.root || '/' IN (SELECT example_paths.path FROM example_paths) AS by_example,
        CASE
            -- A variable that is declared nowhere in sight may have a type that makes it a set.
            WHEN outcomes.detail = 'list' AND facts.input IS NULL AND outcomes.repetition_id NOT IN (
                SELECT origins.repetition_id FROM origin_facts AS origins
            ) THEN NULL
            -- A variable's null default waits for a value that we may merely lack.
            WHEN outcomes.detail = 'null' AND outcomes.repetition_id IN (
                SELECT origins.repetition_id FROM origin_facts AS origins WHERE origins.kind = 'input'
            ) THEN NULL
            -- In Terraform 0.11, which quotes every expression, a module's count was an ordinary input.
            WHEN facts.construct = 'count' AND facts.address LIKE 'module.%' AND facts.expression LIKE '"%' THEN NULL
            WHEN facts.construct = 'for_each' OR outcomes.detail NOT IN ('null', 'wrong type')
                THEN outcomes.detail
            -- A count whose default is null or "" waits for a caller. Terraform 0.11, which quotes
            -- every expression, read true as 1.
            WHEN outcomes.detail = 'wrong type' AND facts.max_instances <= 1 AND facts.expression NOT LIKE '"%'
                THEN 'not a number'
        END AS refusal
    FROM expansions AS outcomes
    INNER JOIN key_sites AS facts ON outcomes.repetition_id = facts.repetition_id
    WHERE outcomes.outcome = 'refused'
),

-- What the catalogue has as a list may be a set in the provider version that is in use.
typed_by_other_version AS (
    SELECT origins.repetition_id
    FROM origin_facts AS origins
    INNER JOIN (
        SELECT repetition_id, repo, module_dir FROM key_sites
        UNION
        SELECT repetition_id, repo, root AS module_dir FROM expansions
    ) AS users ON origins.repetition_id = users.repetition_id
    INNER JOIN version_mismatches AS other ON users.repo = other.repo AND users.module_dir = other.module_dir
    WHERE origins.kind = 'outside' AND regexp_extract(origins.name, '^(?:data\.)?([a-z0-9]+)_', 1) = other.provider
),

-- A for_each over an attribute of a data source, whose type is the provider's to choose.
attributes AS (
    SELECT
        sites.repetition_id,
        max(types.provider || ' ' || types.provider_version) AS provider
    FROM key_sites AS sites
    LEFT JOIN provider_types AS types ON regexp_extract(sites.expression, '^data\.([a-z0-9]+)_', 1) = types.provider
    WHERE sites.input IS NULL AND regexp_full_match(sites.expression, 'data(\.[\w-]+){3}')
    GROUP BY sites.repetition_id
),

-- A set whose only element is a whole collection, as in toset([var.names]).
bracketed AS (
    SELECT
        repetition_id,
        CASE certain_element_kind
            WHEN 'list' THEN 'The only element is a whole list. Drop the brackets around it.'
            WHEN 'map'
                THEN 'The only element is a whole map or object. For an instance for each entry, drop toset() and the'
                    || ' brackets, and write {} for none. For one instance, put it in a map under a written key.'
        END AS advice
    FROM repetition_facts
    WHERE max_instances = 1 AND regexp_matches(expression, '(?s)^toset\((.*[?:])?\s*\[\s*[a-z\[]')
        AND NOT regexp_matches(expression, '^toset\(([^\[]*[?:])?\s*\[\s*for\s')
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
    if(refusals.by_example, 'low', 'high') AS severity,
    -- A null may stand in for something that an inferred environment lacks.
    if(refusals.refusal = 'null', 'medium', 'high') AS confidence,
    concat(
        repeated.introduction,
        explanations.problem, ', so the plan fails',
        if(refusals.by_example, ' with the values of the example ', ' with the values of ')
        || nullif(refusals.place, repeated.module_dir),
        if(refusals.refusal = 'null', ' unless something else sets a value', ''), '.',
        ' The attribute is a list in ' || attributes.provider || '; an older provider may give a set.'
    ) AS message,
    if(
        repeated.input IS NULL,
        if(attributes.repetition_id IS NULL, coalesce(bracketed.advice, explanations.advice), 'Wrap it in toset() or, if it holds objects, key a map by a unique field.'),
        'Give ' || repeated.input || ' a value that the module can repeat over: a whole number for a count, and'
        || ' for for_each a map or a set of strings, with no null and no key twice.'
    ) AS advice
FROM refusals
INNER JOIN explanations ON refusals.refusal = explanations.refusal
INNER JOIN key_sites AS repeated ON refusals.repetition_id = repeated.repetition_id
LEFT JOIN attributes ON refusals.repetition_id = attributes.repetition_id AND refusals.refusal = 'list'
LEFT JOIN bracketed ON refusals.repetition_id = bracketed.repetition_id AND refusals.refusal = 'set of non-strings'
WHERE NOT (refusals.refusal = 'list' AND refusals.repetition_id IN (SELECT typed.repetition_id FROM typed_by_other_version AS typed))
QUALIFY row_number() OVER (
    PARTITION BY refusals.repetition_id ORDER BY refusals.by_example, refusals.place NULLS FIRST, refusals.refusal
) = 1
