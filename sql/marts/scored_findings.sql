-- One row per finding with its score and each component of it. The rank follows from this alone.
WITH drift AS (
    SELECT
        found.fingerprint,
        effects.*
    FROM configured_findings AS found
    INNER JOIN drift_effects AS effects ON found.repetition_id = effects.repetition_id
    WHERE found.rule IN ('index-drift', 'positional-key', 'positional-value')
),

calls AS (
    SELECT
        fingerprint,
        repo,
        module_dir,
        address,
        edited.name,
        string_split(removal.parallel_collections, ', ') AS parallel,
        row_number() OVER (ORDER BY needless_replaced, needless_changed, discriminator, fingerprint) AS weight
    FROM drift
    WHERE is_call AND is_measured
),

parallel_inputs AS (
    -- Inputs of one call that lose the same position are one edit, and the costliest stands for it.
    SELECT
        follower.fingerprint,
        first(head.fingerprint ORDER BY head.weight DESC) AS head_fingerprint
    FROM calls AS follower
    INNER JOIN calls AS head
        ON follower.repo = head.repo AND follower.module_dir = head.module_dir AND follower.address = head.address
    WHERE head.weight > follower.weight AND list_contains(head.parallel, follower.name)
    GROUP BY follower.fingerprint
),

chains AS (
    SELECT * FROM parallel_inputs
    WHERE head_fingerprint NOT IN (SELECT inner_link.fingerprint FROM parallel_inputs AS inner_link)
    UNION ALL
    SELECT
        follower.fingerprint,
        head.fingerprint AS head_fingerprint
    FROM drift AS follower
    INNER JOIN chain_heads ON follower.repetition_id = chain_heads.repetition_id
    INNER JOIN drift AS head ON chain_heads.head_id = head.repetition_id
    WHERE follower.joined_pools IS NULL
),

followers AS (
    SELECT
        head_fingerprint,
        count(*) AS blocks
    FROM chains
    GROUP BY head_fingerprint
),

past AS (
    SELECT
        repo,
        module_dir,
        address,
        count(DISTINCT commit_sha) AS edits,
        count(DISTINCT commit_sha) FILTER (WHERE is_incident) AS incidents
    FROM (
        SELECT repo, module_dir, address, commit_sha, FALSE AS is_incident FROM collection_edits
        UNION ALL
        SELECT repo, module_dir, address, commit_sha, TRUE AS is_incident FROM incidents
    ) AS commits
    GROUP BY repo, module_dir, address
),

components AS (
    SELECT
        found.*,
        edited.name AS collection,
        edited.repo AS collection_repo,
        edited.path AS collection_path,
        edited.line AS collection_line,
        chains.head_fingerprint,
        coalesce(
            on_call.status,
            fixes.status,
            if(found.rule IN ('index-drift', 'positional-key', 'positional-value'), 'declined', NULL)
        ) AS fix_status,
        coalesce(
            on_call.note,
            fixes.note,
            if(fix_status IS NULL, NULL, 'tfaudit fix does not see the position in this module. Follow the advice.')
        ) AS fix_note,
        coalesce(on_call.reason, fixes.reason, if(fix_status = 'declined', 'not-checked', NULL)) AS fix_reason,
        [1, 10, 30, 55, 80][severity_order(found.severity)]::DOUBLE AS score_severity,
        -- A needless replacement counts as five needless updates; each doubling adds the same.
        round(
            least(30, 4 * log2(1 + coalesce(5 * drift.needless_replaced + drift.needless_changed, 0))), 1
        )::DOUBLE AS score_damage,
        CASE
            WHEN drift.effect = 'update' OR drift.is_minor OR drift.is_refused THEN 0
            WHEN drift.holds = 'data' THEN 20
            WHEN drift.holds = 'address' THEN 12
            ELSE 0
        END::DOUBLE AS score_data,
        least(10, 2 * coalesce(len(drift.blocks) - 1, followers.blocks, 0))::DOUBLE AS score_chain,
        if(
            found.severity <> 'info' AND coalesce(drift.in_production, is_production(found.module_dir)),
            15, 0
        )::DOUBLE AS score_production,
        (least(10, 2 * coalesce(past.edits, 0)) + least(20, 8 * coalesce(past.incidents, 0)))::DOUBLE
            AS score_history,
        round(
            CASE found.confidence WHEN 'high' THEN 1 WHEN 'medium' THEN 0.8 ELSE 0.5 END
            * if(found.low_priority, 0.25, 1)
            -- One chain is one problem, which its head stands for unless the worst is further down.
            * if(severity_order(head.severity) >= severity_order(found.severity), 0.5, 1),
            2
        )::DOUBLE AS score_weight
    FROM configured_findings AS found
    LEFT JOIN drift ON found.fingerprint = drift.fingerprint
    LEFT JOIN chains ON found.fingerprint = chains.fingerprint
    LEFT JOIN configured_findings AS head ON chains.head_fingerprint = head.fingerprint
    LEFT JOIN followers ON found.fingerprint = followers.head_fingerprint
    LEFT JOIN edited_collections AS edited
        ON found.repetition_id = edited.repetition_id
            AND (drift.fingerprint IS NOT NULL OR found.rule = 'pinned-index')
    LEFT JOIN past
        ON drift.repo = past.repo AND drift.module_dir = past.module_dir AND drift.address = past.address
    LEFT JOIN call_fix_statuses AS on_call ON found.repetition_id = on_call.repetition_id
    LEFT JOIN fix_statuses AS fixes
        ON found.repo = fixes.repo
            AND found.module_dir = fixes.module_dir
            AND found.address = fixes.address
            AND found.rule = fixes.rule
)

SELECT
    *,
    round(
        score_weight * (
            score_severity + score_damage + score_data + score_chain + score_production + score_history
        ),
        1
    ) AS score
FROM components
