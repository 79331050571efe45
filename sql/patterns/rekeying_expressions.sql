-- One row per rekeying situation, with the for_each that is sure to give today's instances, if any.
WITH parts AS (
    SELECT
        *,
        if(contains(gate, '?'), '(' || gate || ')', gate) AS test,
        -- Terraform 0.11 has no booleans, so there true == 1.
        starts_with(expression, '"${')
        AND regexp_matches(concat(expression, gate), '(var|local)\.[\w-]+\s*[!=]=\s*("?[01]\b|"(true|false)")')
            AS compares_loosely,
        CASE WHEN keys['is_as_read'] AND len(keys['fields']) <= 1 AND NOT is_key_elsewhere THEN
            '{ for item in ' || listed || ' : ' || concat('item', '.' || keys['fields'][1]) || ' => item'
        END AS keyed
    FROM rekeying_situations
)

SELECT
    repetition_id,
    test,
    compares_loosely,
    CASE
        WHEN situation = 'follower' AND of_leader = 'all' THEN head
        WHEN len(switches) > 0 OR compares_loosely OR gate_kind <> 'on_off' THEN NULL
        WHEN situation = 'follower' AND (of_leader IS NOT NULL OR (matched = counted AND len(numbers) = 0))
            THEN if(gate_kind IS NULL, head, '{ for key, item in ' || head || ' : key => item if ' || test || ' }')
        WHEN situation = 'map' AND gate_kind IS NULL AND counted IS NOT NULL THEN listed_map
        WHEN situation <> 'element' OR is_listed_by_cloud OR (keys['is_on_paper'] AND keys['is_reference']) THEN NULL
        WHEN gate_kind IS NULL THEN keyed || ' }'
        WHEN len(keys['fields']) = 0 THEN test || ' ? ' || keyed || ' } : {}'
        -- A conditional refuses objects of unlike types, and a filter reads the list even when it is off.
        WHEN regexp_full_match(listed, '(var|local)\.[\w-]+') AND NOT may_be_null
            AND NOT (contains(test, listed) AND regexp_matches(test, '\b(try|can)\('))
            AND NOT contains(replace(test, 'length(' || listed || ')', ''), listed)
            THEN keyed || ' if ' || test || ' }'
    END AS for_each
FROM parts
