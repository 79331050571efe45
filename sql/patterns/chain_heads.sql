-- One row per positional repetition that follows a resource or module of its own module, with the
-- block at the top of that chain.
WITH within_module AS (
    SELECT
        leaders.repetition_id,
        leaders.leader_id,
        head.address,
        head.path,
        head.line,
        head.address = rekeying.matched_leader AS is_matched
    FROM leader_facts AS leaders
    INNER JOIN classified_repetitions AS follower ON leaders.repetition_id = follower.repetition_id
    INNER JOIN classified_repetitions AS head ON leaders.leader_id = head.repetition_id
    LEFT JOIN rekeying_facts AS rekeying ON leaders.repetition_id = rekeying.repetition_id
    WHERE head.has_state AND head.repo = follower.repo AND head.module_dir = follower.module_dir
)

SELECT
    repetition_id,
    leader_id AS head_id,
    address AS head_address
FROM within_module
WHERE leader_id NOT IN (SELECT inner_link.repetition_id FROM within_module AS inner_link)
QUALIFY row_number() OVER (PARTITION BY repetition_id ORDER BY is_matched IS TRUE DESC, path, line, leader_id) = 1
