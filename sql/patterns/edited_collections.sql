-- One row per repetition with the one collection to point at. That is the collection of the impact
-- that its finding describes or, where that is unknown or an example's, the likeliest to be edited.
-- A block that only follows another points where that one does, or at the first of joined pools.
WITH switched_off AS (
    -- A module's own input, where the call with the likeliest list leaves the block's switch off.
    SELECT DISTINCT
        lists.repetition_id,
        lists.preference
    FROM ranked_collections AS lists
    INNER JOIN ranked_collections AS likeliest
        ON lists.repetition_id = likeliest.repetition_id AND likeliest.preference = 1
    INNER JOIN repetition_facts AS facts ON lists.repetition_id = facts.repetition_id
    INNER JOIN block_facts AS calls
        ON likeliest.repo = calls.repo AND parse_dirpath(likeliest.path) = parse_dirpath(calls.path)
            AND starts_with(likeliest.via, lists.via || ' < ' || calls.address || '.')
    WHERE lists.kind = 'input' AND parse_dirpath(lists.path) = parse_dirpath(facts.path)
        AND NOT contains(lists.via, 'module.')
        AND NOT list_has_all(
            words(calls.arguments),
            regexp_extract_all(regexp_extract(facts.expression, '^[^?]*\?'), 'var\.([\w-]+)', 1)
        )
),

left_unset AS (
    -- The variables for which a caller gives no list, each with the data source that is then in force.
    SELECT DISTINCT
        inputs.repo,
        inputs.path,
        inputs.name,
        lists.name AS fallback
    FROM ranked_collections AS lists
    INNER JOIN ranked_collections AS inputs ON lists.repetition_id = inputs.repetition_id AND inputs.preference = 1
    INNER JOIN ranked_impacts AS impacts ON lists.repetition_id = impacts.repetition_id AND impacts.preference = 1
    INNER JOIN repetition_facts AS facts ON lists.repetition_id = facts.repetition_id
    WHERE lists.is_fallback AND inputs.kind = 'input' AND impacts.root <> facts.module_dir
        AND starts_with(lists.name, regexp_extract(impacts.unknown_reason, '^it depends on (data\.\S+),', 1) || '.')
),

unread AS (
    -- The lists of a leader that leave what the block reads as it is, while another changes that.
    SELECT
        repetition_id,
        preference
    FROM ranked_collections
    QUALIFY arg_min(is_passed_on, preference) OVER (PARTITION BY repetition_id) AND NOT is_passed_on
),

choices AS (
    SELECT
        repetition_id,
        collection AS name,
        collection_repo AS repo,
        collection_path AS path,
        collection_line AS line,
        'literal' AS kind,
        is_closed,
        0 AS preference
    FROM ranked_impacts
    WHERE preference = 1 AND collection IS NOT NULL
        AND (does_harm OR (elements > 1 AND NOT EXISTS (
            SELECT 1 FROM unread
            WHERE ranked_impacts.repetition_id = unread.repetition_id AND ranked_impacts.collection_preference = unread.preference
        )))
        -- An example's list is the one to point at for the example's own blocks.
        AND (
            NOT in_example
            OR (does_harm AND collection_path NOT IN (SELECT example_paths.path FROM example_paths))
            OR (repetition_id, repo, root) IN (SELECT (facts.repetition_id, facts.repo, facts.module_dir) FROM repetition_facts AS facts)
            AND parse_dirpath(collection_path) = root
        )
    UNION ALL
    SELECT
        lists.repetition_id,
        lists.name,
        lists.repo,
        lists.path,
        lists.line,
        lists.kind,
        lists.is_closed,
        CASE
            WHEN ends_with(lists.name, '[*]') THEN if(lists.preference = 1, 1, NULL)
            WHEN lists.is_outranked AND NOT likeliest.is_outranked THEN NULL
            -- The list whose removal the finding gives as its reason.
            WHEN lists.name = regexp_extract(impacts.unknown_reason, 'element from (\S+)', 1) AND lists.kind = 'literal'
                AND parse_dirpath(lists.path) = impacts.root AND parse_dirpath(likeliest.path) <> impacts.root
                AND lists.is_passed_on AND NOT impacts.in_example THEN 0.1
            WHEN on_the_way.preference IS NOT NULL THEN 0.7 - 0.1 / lists.preference
            -- No edit to a caller's list reaches a block whose switch that caller leaves off.
            WHEN switched_off.preference IS NOT NULL AND impacts.unknown_reason LIKE 'the block has no instances%'
                THEN 0.8 - 0.1 / lists.preference
            WHEN left_unset.fallback IS NOT NULL AND impacts.does_harm IS NOT TRUE THEN 0.85
            -- Of several callers' lists, the one whose lack of values the finding gives as its reason.
            WHEN (lists.kind, lists.drives, lists.may_replace) = (likeliest.kind, likeliest.drives, likeliest.may_replace)
                AND lists.is_switched_off = likeliest.is_switched_off AND NOT (lists.in_example AND likeliest.is_beside_reader)
                AND starts_with(lists.name || '.', regexp_extract(impacts.unknown_reason, '(var|data)\.[\w.-]+') || '.')
                THEN 1 - 0.1 / lists.preference
            WHEN lists.preference = 1 THEN 1
        END AS preference
    FROM ranked_collections AS lists
    INNER JOIN ranked_collections AS likeliest
        ON lists.repetition_id = likeliest.repetition_id AND likeliest.preference = 1
    LEFT JOIN ranked_impacts AS impacts ON lists.repetition_id = impacts.repetition_id AND impacts.preference = 1
    LEFT JOIN left_unset
        ON likeliest.repo = left_unset.repo AND likeliest.path = left_unset.path AND likeliest.name = left_unset.name
            AND lists.name = left_unset.fallback
    LEFT JOIN tried_inputs AS on_the_way ON lists.repetition_id = on_the_way.repetition_id AND lists.preference = on_the_way.preference
    LEFT JOIN switched_off ON lists.repetition_id = switched_off.repetition_id AND lists.preference = switched_off.preference
),

own AS (
    SELECT * FROM choices
    WHERE preference IS NOT NULL
),

led AS (
    SELECT own.* REPLACE (heads.repetition_id AS repetition_id, 0.5 + own.preference / 10 AS preference)
    FROM chain_heads AS heads
    INNER JOIN drift_subjects AS subjects ON heads.repetition_id = subjects.repetition_id
    INNER JOIN own ON heads.head_id = own.repetition_id
    WHERE subjects.only_follows
    UNION ALL
    -- The block that it follows reads a list itself, whatever else is above that one.
    SELECT own.* REPLACE (subjects.repetition_id AS repetition_id, 0.2 + own.preference / 10 AS preference)
    FROM drift_subjects AS subjects
    INNER JOIN drift_subjects AS leader ON subjects.followed['repetition_id'] = leader.repetition_id
    INNER JOIN own ON leader.repetition_id = own.repetition_id
    WHERE subjects.only_follows AND NOT leader.only_follows
        AND subjects.repo = leader.repo AND subjects.module_dir = leader.module_dir
),

places AS (
    SELECT repetition_id, repo, address, path FROM repetition_facts
    UNION ALL
    SELECT repetition_id, repo, NULL AS address, path FROM passed_lists
),

candidates AS (
    SELECT * FROM own
    UNION ALL
    SELECT led.*
    FROM led
    LEFT JOIN ranked_collections AS same
        ON led.repetition_id = same.repetition_id AND led.name = same.name AND led.path = same.path AND led.line = same.line
    LEFT JOIN ranked_collections AS likeliest ON led.repetition_id = likeliest.repetition_id AND likeliest.preference = 1
    LEFT JOIN drift_subjects AS follower ON led.repetition_id = follower.repetition_id
    LEFT JOIN unread ON same.repetition_id = unread.repetition_id AND same.preference = unread.preference
    WHERE unread.preference IS NULL
        -- Not a list that lies behind another block than the one that the finding names.
        AND (
            list_contains(likeliest.leader_ids, follower.followed['repetition_id'])
            AND NOT list_contains(same.leader_ids, follower.followed['repetition_id'])
        ) IS NOT TRUE
    UNION ALL
    SELECT
        subjects.repetition_id,
        pool.address AS name,
        pool.repo,
        pool.path,
        pool.line,
        'block' AS kind,
        FALSE AS is_closed,
        -1 AS preference
    FROM drift_subjects AS subjects
    INNER JOIN block_facts AS pool
        ON subjects.repo = pool.repo
            AND subjects.module_dir = pool.module_dir
            AND words(subjects.joined_pools)[1] = pool.address
)

SELECT
    candidates.* EXCLUDE (preference),
    concat(candidates.path, ':', candidates.line, ' in ' || nullif(candidates.repo, facts.repo)) AS place,
    if(candidates.kind = 'literal', written_list(candidates.name), candidates.name) AS called,
    concat(
        coalesce(
            if(unnamed.address = facts.address AND candidates.path = facts.path, unnamed.within, unnamed.elsewhere),
            if(ends_with(candidates.name, '[*]'), 'a list in ' || regexp_replace(called, '(\[\*\])+( in |$)', '\2'), called)
        ),
        ' (', place, ')'
    ) AS described
FROM candidates
INNER JOIN places AS facts ON candidates.repetition_id = facts.repetition_id
LEFT JOIN inline_lists AS unnamed ON candidates.name = unnamed.name AND candidates.kind = 'literal'
QUALIFY row_number() OVER (PARTITION BY candidates.repetition_id ORDER BY candidates.preference) = 1
