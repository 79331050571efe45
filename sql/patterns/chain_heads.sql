-- One row per repetition that follows a resource or module of its own module, with the block at the
-- top of that chain. Of several, it is the one above the block that its finding says it follows.
WITH within_module AS (
    SELECT
        leaders.repetition_id,
        leaders.leader_id,
        head.address,
        head.path,
        head.line,
        head.address = rekeying.matched_leader AS is_matched,
        subjects.followed['repetition_id'] = leaders.leader_id OR above.leader_id IS NOT NULL AS is_followed,
        own.on_change = 'update' AS is_only_updated
    FROM leader_facts AS leaders
    INNER JOIN classified_repetitions AS follower ON leaders.repetition_id = follower.repetition_id
    INNER JOIN classified_repetitions AS head ON leaders.leader_id = head.repetition_id
    LEFT JOIN rekeying_facts AS rekeying ON leaders.repetition_id = rekeying.repetition_id
    LEFT JOIN drift_subjects AS subjects ON leaders.repetition_id = subjects.repetition_id
    LEFT JOIN drift_subjects AS own ON leaders.leader_id = own.repetition_id
    LEFT JOIN leader_facts AS above
        ON subjects.followed['repetition_id'] = above.repetition_id AND leaders.leader_id = above.leader_id
    WHERE head.has_state AND head.repo = follower.repo AND head.module_dir = follower.module_dir
)

SELECT
    repetition_id,
    leader_id AS head_id,
    address AS head_address
FROM within_module
WHERE leader_id NOT IN (SELECT inner_link.repetition_id FROM within_module AS inner_link)
QUALIFY row_number() OVER (
    PARTITION BY repetition_id
    ORDER BY is_followed IS TRUE DESC, is_only_updated IS TRUE, is_matched IS TRUE DESC, path, line, leader_id
) = 1
