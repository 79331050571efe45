-- One row per positional repetition and positional block that it follows, directly or not.
WITH RECURSIVE links AS (
    SELECT
        repetition_id,
        origin_repetition_id AS followed_id
    FROM positional_sources
    WHERE kind = 'block'
    UNION
    -- `for_each = aws_subnet.a` takes over that block's keys without picking anything.
    SELECT
        repetition_id,
        origin_repetition_id
    FROM repetition_sources
    WHERE
        role = 'driver'
        AND repetition_id IN (
            SELECT keyed.repetition_id FROM positional_sources AS keyed WHERE keyed.role = 'key'
        )
        AND origin_repetition_id IN (SELECT sources.repetition_id FROM positional_sources AS sources)
),

followed (repetition_id, followed_id) AS (
    SELECT
        repetition_id,
        followed_id
    FROM links
    UNION
    SELECT
        followed.repetition_id,
        links.followed_id
    FROM followed
    INNER JOIN links ON followed.followed_id = links.repetition_id
)

SELECT * FROM followed
WHERE repetition_id <> followed_id
