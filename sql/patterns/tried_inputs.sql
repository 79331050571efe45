-- One row per repetition and input through which the list of its described removal comes, where
-- the likeliest list does not lie on that way: it is another call's, or stands in for an empty input.
WITH RECURSIVE reached (repo, root, module_dir) AS (
    SELECT DISTINCT repo, root, module_dir FROM environments
    UNION
    SELECT
        reached.repo,
        reached.root,
        calls.target_dir
    FROM reached
    INNER JOIN module_calls AS calls ON reached.repo = calls.repo AND reached.module_dir = calls.module_dir
    WHERE calls.target_repo = calls.repo
),

compared AS (
    SELECT
        lists.*,
        -- Variables and calls in different folders often have one name.
        starts_with(tried.via, lists.via || ' < ') AND (lists.repo <> impacts.repo OR reached.root IS NOT NULL) AS is_on_the_way
    FROM ranked_impacts AS impacts
    INNER JOIN ranked_collections AS tried
        ON impacts.repetition_id = tried.repetition_id AND impacts.collection_preference = tried.preference
    INNER JOIN ranked_collections AS lists ON impacts.repetition_id = lists.repetition_id
    LEFT JOIN reached
        ON impacts.repo = reached.repo AND impacts.root = reached.root
            AND coalesce(nullif(parse_dirpath(lists.path), ''), '.') = reached.module_dir
    WHERE impacts.preference = 1 AND impacts.does_harm
)

SELECT
    lists.repetition_id,
    lists.preference
FROM compared AS lists
INNER JOIN compared AS likeliest ON lists.repetition_id = likeliest.repetition_id AND likeliest.preference = 1
WHERE lists.kind = 'input' AND NOT lists.in_example AND lists.is_on_the_way AND NOT likeliest.is_on_the_way
    AND (starts_with(likeliest.via, lists.via || ' < ') OR (lists.drives AND lists.may_replace >= likeliest.may_replace))
