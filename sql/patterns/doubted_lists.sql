-- One row per repetition whose list may be longer than any that was found: an environment has no value
-- for it, or has one that was not read or does not work.
WITH lists AS (
    SELECT * FROM ranked_collections
    QUALIFY drives OR NOT bool_or(drives) OVER (PARTITION BY repetition_id)
)

SELECT lists.repetition_id
FROM lists
INNER JOIN ranked_impacts AS impacts ON lists.repetition_id = impacts.repetition_id
WHERE NOT lists.in_example AND (
    starts_with(impacts.unknown_reason, lists.name || ' has no value')
    OR regexp_matches(impacts.unknown_reason, '(be read|tfaudit cannot evaluate)$')
    OR (contains(impacts.unknown_reason, 'does not evaluate') AND contains(lists.path, '.tfvars'))
)
UNION
SELECT repetition_id FROM repetition_sources
WHERE role = 'driver' AND name IS NULL
