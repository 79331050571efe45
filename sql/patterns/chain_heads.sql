-- One row per positional repetition that follows a resource or module of its own module, with the
-- block at the top of that chain.
WITH within_module AS (
    SELECT
        followed.repetition_id,
        followed.followed_id,
        head.address,
        head.path,
        head.line
    FROM followed_blocks AS followed
    INNER JOIN classified_repetitions AS follower ON followed.repetition_id = follower.repetition_id
    INNER JOIN classified_repetitions AS head ON followed.followed_id = head.repetition_id
    WHERE head.has_state AND head.repo = follower.repo AND head.module_dir = follower.module_dir
)

SELECT
    repetition_id,
    followed_id AS head_id,
    address AS head_address
FROM within_module
WHERE followed_id NOT IN (SELECT inner_link.repetition_id FROM within_module AS inner_link)
QUALIFY row_number() OVER (PARTITION BY repetition_id ORDER BY path, line, followed_id) = 1
