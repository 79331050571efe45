-- One row per positional repetition, with what is to be done to it: rekey, pin, keep (a provider
-- fills its list in) or append (a third-party module makes its list). A block that only takes
-- positions from others gets the remedy of those, so that the advice along a chain agrees.
WITH own AS (
    SELECT
        repetition_id,
        bool_or(kind <> 'block') AS reads_list,
        bool_or(kind = 'block') AS reads_block,
        bool_or(kind = 'block' AND origin_repo NOT IN (SELECT repos.repo FROM repos)) AS reads_third_party,
        bool_or(regexp_matches(name, '^data\.\w+_zones\.') IS TRUE) AS reads_zones
    FROM positional_sources
    GROUP BY repetition_id
),

sized AS (
    SELECT DISTINCT repetition_id FROM repetition_sources
    WHERE role = 'driver' AND kind <> 'block'
),

alone AS (
    SELECT
        own.*,
        facts.repo,
        facts.module_dir,
        facts.address,
        facts.construct,
        facts.expression,
        facts.block_kind = 'data' AS is_data,
        (subjects.on_change = 'update') IS TRUE AS is_updated,
        sized.repetition_id IS NOT NULL AS is_sized,
        (NOT keys.is_on_paper) IS TRUE AS has_verified_key,
        NOT own.reads_block OR (is_sized AND NOT is_data) OR has_verified_key OR effects.joined_pools IS NOT NULL AS is_root,
        -- Appending is no remedy for a pool: a longer list comes round later, and so reassigns it.
        (
            facts.construct = 'count' AND further.namesake IS NOT NULL AND NOT effects.is_spread
            AND followed.is_spread IS NOT TRUE
        ) IS TRUE AS is_made_elsewhere,
        CASE
            WHEN effects.joined_pools IS NOT NULL THEN 'rekey'
            WHEN is_made_elsewhere THEN 'append'
            WHEN effects.is_unedited AND effects.edited['name'] NOT LIKE 'data.%' THEN 'keep'
            WHEN coalesce(effects.is_spread, facts.is_spread) THEN 'pin'
            WHEN has_verified_key THEN 'rekey'
            WHEN effects.only_numbers THEN 'pin'
            WHEN own.reads_third_party AND NOT own.reads_list THEN 'append'
            WHEN own.reads_zones AND facts.construct = 'count' AND NOT is_sized THEN 'pin'
            ELSE 'rekey'
        END AS remedy
    FROM own
    INNER JOIN repetition_facts AS facts ON own.repetition_id = facts.repetition_id
    LEFT JOIN sized ON own.repetition_id = sized.repetition_id
    LEFT JOIN drift_effects AS effects ON own.repetition_id = effects.repetition_id
    LEFT JOIN drift_subjects AS subjects ON own.repetition_id = subjects.repetition_id
    LEFT JOIN drift_subjects AS followed ON effects.followed['repetition_id'] = followed.repetition_id
    LEFT JOIN natural_keys AS keys ON own.repetition_id = keys.repetition_id
    LEFT JOIN further_collections AS further ON own.repetition_id = further.repetition_id
),

above AS (
    SELECT
        leaders.repetition_id,
        -- A data source has no state, so it can be pinned or keyed as the resources need.
        coalesce(
            list(leader.remedy) FILTER (WHERE leader.is_root AND NOT leader.is_data),
            list(leader.remedy) FILTER (WHERE leader.is_root)
        ) AS remedies,
        -- A leader that is only updated keeps its IDs, so a shift comes through another.
        coalesce(
            list(DISTINCT leader.address ORDER BY leader.address)
            FILTER (WHERE leader.reads_list AND NOT (leader.is_data OR leader.is_updated)),
            list(DISTINCT leader.address ORDER BY leader.address) FILTER (WHERE leader.reads_list AND NOT leader.is_data),
            list(DISTINCT leader.address ORDER BY leader.address) FILTER (WHERE leader.reads_list)
        ) AS listing_blocks,
        min(leader.address) FILTER (WHERE leader.remedy IN ('append', 'keep') AND leader.is_root) AS kept_block,
        bool_or(leader.remedy = 'append' AND leader.module_dir = follower.module_dir AND leader.expression = follower.expression)
            AS matches_kept
    FROM leader_facts AS leaders
    INNER JOIN alone AS leader ON leaders.leader_id = leader.repetition_id
    INNER JOIN alone AS follower ON leaders.repetition_id = follower.repetition_id
    GROUP BY leaders.repetition_id
)

SELECT
    alone.repetition_id,
    alone.repo,
    alone.module_dir,
    alone.address,
    alone.reads_list,
    alone.is_made_elsewhere,
    above.listing_blocks,
    above.kept_block,
    CASE
        WHEN alone.remedy <> 'rekey' OR alone.has_verified_key OR alone.construct <> 'count' THEN alone.remedy
        WHEN list_distinct(above.remedies) = ['pin'] AND NOT alone.is_root THEN 'pin'
        WHEN above.kept_block IS NOT NULL AND (above.matches_kept OR NOT (list_contains(above.remedies, 'rekey') OR alone.is_root)) THEN 'append'
        ELSE 'rekey'
    END AS remedy
FROM alone
LEFT JOIN above ON alone.repetition_id = above.repetition_id
