-- One row per rekeying situation, with the for_each that is sure to give today's instances, if any:
-- that of its fix, which is checked, or else a whole block or map.
WITH parts AS (
    SELECT
        *,
        if(contains(gate, '?'), '(' || gate || ')', gate) AS test,
        -- Terraform 0.11 has no booleans, so there true == 1.
        starts_with(expression, '"${')
        AND regexp_matches(concat(expression, gate), '(var|local)\.[\w-]+\s*[!=]=\s*("?[01]\b|"(true|false)")')
            AS compares_loosely
    FROM rekeying_situations
)

SELECT
    repetition_id,
    test,
    compares_loosely,
    CASE
        WHEN situation IN ('element', 'map') AND keys['for_each'] IS NOT NULL THEN keys['for_each']
        WHEN situation = 'follower' AND of_leader = 'all' THEN head
        WHEN len(switches) > 0 OR compares_loosely OR gate_kind <> 'on_off' THEN NULL
        WHEN situation = 'follower' AND (of_leader IS NOT NULL OR (matched = counted AND len(numbers) = 0))
            THEN if(gate_kind IS NULL, head, '{ for key, item in ' || head || ' : key => item if ' || test || ' }')
        WHEN situation = 'map' AND gate_kind IS NULL AND counted IS NOT NULL THEN listed_map
    END AS for_each
FROM parts
