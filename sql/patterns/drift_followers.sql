-- One row per repetition that takes positions from other blocks, with how far their shifts reach it.
-- It is_untouched if they cannot and it reads no list. It is_contingent if no block that it reads is
-- surely replaced, and any list that it reads feeds only a provisioner. It is_only_updated if all that
-- would replace it are IDs that stay.
WITH heads AS (
    SELECT
        repetition_id,
        on_change,
        on_change = 'update' AND (construct = 'count' OR only_numbers) AS is_updated,
        only_follows AND reads_only_ids AND (construct = 'count' OR only_numbers) AS passes_on,
        is_switched
    FROM drift_subjects
),

updated_chains AS (
    SELECT leaders.repetition_id
    FROM leader_facts AS leaders
    LEFT JOIN heads ON leaders.leader_id = heads.repetition_id
    GROUP BY leaders.repetition_id
    HAVING bool_and((heads.is_updated OR heads.passes_on) IS TRUE)
),

hidden_chains AS (
    -- All the lists above it only reach what ignore_changes hides, in pools whose size they do not set.
    SELECT leaders.repetition_id
    FROM leader_facts AS leaders
    LEFT JOIN drift_subjects AS pool ON leaders.leader_id = pool.repetition_id
    WHERE pool.joined_pools IS NOT NULL
        OR leaders.leader_id IN (SELECT lists.repetition_id FROM positional_sources AS lists WHERE lists.kind <> 'block')
        OR leaders.leader_id NOT IN (SELECT known.repetition_id FROM positional_sources AS known)
    GROUP BY leaders.repetition_id
    HAVING bool_and((pool.on_change = 'ignored' AND NOT pool.is_sized_by_list AND pool.joined_pools IS NULL) IS TRUE)
),

-- An update leaves an ID as it is, whatever the updated block follows.
leaders AS (
    SELECT
        heads.*,
        heads.is_updated OR (heads.passes_on AND updated_chains.repetition_id IS NOT NULL) AS keeps_ids
    FROM heads
    LEFT JOIN updated_chains ON heads.repetition_id = updated_chains.repetition_id
)

SELECT
    subjects.repetition_id,
    bool_and((subjects.only_follows AND (
        leaders.is_switched OR (subjects.reads_only_ids AND leaders.keeps_ids)
        OR (subjects.joined_pools IS NULL AND hidden_chains.repetition_id IS NOT NULL)
    )) IS TRUE) AS is_untouched,
    bool_and((
        leaders.keeps_ids OR leaders.on_change <> 'replace'
        OR (NOT subjects.only_follows AND top_argument(sources.argument) IN ('provisioner', 'connection'))
    ) IS TRUE) AS is_contingent,
    bool_and((
        subjects.construct = 'count' AND subjects.on_change <> 'ignored' AND (
            list_contains(words(subjects.updated_arguments), sources.argument)
            OR (leaders.keeps_ids AND list_contains(words(subjects.id_arguments), sources.argument))
        )
    ) IS TRUE) AS is_only_updated
FROM drift_subjects AS subjects
INNER JOIN positional_sources AS sources ON subjects.repetition_id = sources.repetition_id
LEFT JOIN leaders ON sources.origin_repetition_id = leaders.repetition_id
LEFT JOIN hidden_chains ON subjects.repetition_id = hidden_chains.repetition_id
WHERE subjects.only_follows
    OR (subjects.followed IS NOT NULL AND subjects.on_change = 'replace' AND NOT subjects.is_call)
GROUP BY subjects.repetition_id
