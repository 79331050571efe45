-- One row per source from which a repetition takes its identity by position. That is a collection
-- someone can edit, or the instances of a block that is positional itself.
WITH RECURSIVE by_position AS (
    SELECT sources.*
    FROM repetition_sources AS sources
    INNER JOIN repetition_facts AS facts ON sources.repetition_id = facts.repetition_id
    WHERE
        (sources.role = 'pick' OR (sources.role = 'key' AND sources.how = 'index'))
        AND sources.kind <> 'range'
        AND NOT sources.superseded
        AND (coalesce(facts.max_instances > 1, TRUE) OR facts.growable)
        -- Reading a key's own element is a pick only once the key is known to be a position.
        AND (
            sources.how <> 'element'
            OR sources.repetition_id IN (
                SELECT keyed.repetition_id FROM dependence_facts AS keyed
                WHERE keyed.role = 'key' AND keyed.how = 'index'
            )
        )
),

reached (repetition_id) AS (
    SELECT repetition_id FROM by_position
    WHERE kind <> 'block'
    UNION
    SELECT followers.repetition_id
    FROM by_position AS followers
    INNER JOIN reached ON followers.origin_repetition_id = reached.repetition_id
)

SELECT * FROM by_position
WHERE
    kind <> 'block'
    OR origin_repetition_id IN (SELECT reached.repetition_id FROM reached)
