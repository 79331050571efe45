-- One row per count or for_each that depends on something impure, sensitive or not yet known, with
-- the one cause to report. Tracing sees every branch and every caller at once, so where the cause
-- is doubtful or in another module, or today's values give instances regardless, evaluation has the
-- last word.
WITH outcomes AS (
    -- What an example passes to a library says nothing about the library.
    SELECT * FROM expansions
    WHERE
        outcome = 'known'
        OR root || '/' NOT IN (SELECT example_paths.path FROM example_paths)
        OR path IN (SELECT example_paths.path FROM example_paths)
),

evaluated AS (
    SELECT
        repetition_id,
        bool_or(outcome IN ('after apply', 'partly after apply')) AS is_late,
        bool_or(detail = 'differs on every run') AS is_impure,
        bool_or(detail = 'sensitive') AS is_sensitive,
        bool_or(outcome = 'known') AS gives_instances,
        list(detail) FILTER (WHERE outcome LIKE '%after apply') AS late_attributes,
        list(root) FILTER (WHERE outcome LIKE '%after apply') AS late_roots,
        string_agg('.' || regexp_replace(detail, '\[[^\]]*\]', '', 'g') || '.', ' ')
        FILTER (WHERE outcome LIKE '%after apply') AS late_blocks
    FROM outcomes
    GROUP BY repetition_id
),

passed AS (
    -- Of the calls that pass a value in, one in a root module whose plan fails comes first.
    SELECT
        calls.repo,
        calls.repetition_id,
        calls.upstream_path,
        calls.upstream,
        calls.subject,
        first(
            concat(
                calls.argument, ' of ', calls.address, ' (', calls.path, ':', calls.line,
                ' in ' || nullif(calls.caller_repo, sites.repo), ')'
            )
            ORDER BY list_contains(evaluated.late_roots, calls.caller_dir) IS NOT TRUE, calls.path, calls.line
        ) AS passed_in
    FROM passed_taint_facts AS calls
    INNER JOIN key_sites AS sites ON calls.repetition_id = sites.repetition_id
    LEFT JOIN evaluated ON calls.repetition_id = evaluated.repetition_id
    WHERE calls.path NOT IN (SELECT example_paths.path FROM example_paths)
    GROUP BY ALL
),

traced AS (
    SELECT
        taints.* REPLACE (if(taints.kind = 'deferred', 'after_apply', taints.kind) AS kind),
        passed.passed_in,
        taints.kind = 'deferred' AS is_deferred,
        coalesce(CASE taints.kind
            WHEN 'after_apply' THEN evaluated.is_late
            -- Evaluation names the block that the data source waits for.
            WHEN 'deferred' THEN len(list_filter(
                words(taints.awaited), LAMBDA name: contains(evaluated.late_blocks, '.' || name || '.')
            )) > 0
            WHEN 'impure' THEN evaluated.is_impure
            ELSE evaluated.is_sensitive
        END, FALSE) AS confirmed,
        taints.doubtful
        OR taints.repo <> facts.repo
        OR facts.input IS NOT NULL
        OR coalesce(taints.upstream_repo <> facts.repo, FALSE)
        OR coalesce(taints.upstream_dir <> facts.module_dir, FALSE)
        OR coalesce(evaluated.gives_instances, FALSE) AS needs_confirming,
        taints.kind = 'deferred'
        OR contains(array_to_string(evaluated.late_attributes, ' '), taints.upstream) AS is_named
    FROM taint_facts AS taints
    INNER JOIN key_sites AS facts ON taints.repetition_id = facts.repetition_id
    LEFT JOIN evaluated ON taints.repetition_id = evaluated.repetition_id
    LEFT JOIN passed
        ON taints.doubtful AND taints.repo = passed.repo AND taints.repetition_id = passed.repetition_id
            AND taints.upstream_path = passed.upstream_path AND taints.upstream = passed.upstream AND taints.subject = passed.subject
    WHERE
        NOT (taints.kind = 'sensitive' AND facts.construct = 'count')
        -- Evaluation carries sensitivity through values that it lacks, so any environment can tell.
        AND NOT (taints.kind = 'sensitive' AND taints.repetition_id IN (
            SELECT tried.repetition_id FROM expansions AS tried
            GROUP BY tried.repetition_id
            HAVING bool_and(tried.detail IS DISTINCT FROM 'sensitive')
        ))
        -- A plan knows its own time, so a switch may test it.
        AND NOT (taints.subject = 'plantimestamp' AND NOT taints.in_keys)
),

-- What tracing misses still shows in evaluation.
untraced AS (
    SELECT
        outcomes.repo,
        outcomes.repetition_id,
        'after_apply' AS kind,
        outcomes.detail AS subject,
        TRUE AS confirmed
    FROM outcomes
    WHERE
        outcomes.outcome = 'after apply'
        AND outcomes.repetition_id NOT IN (
            SELECT sources.repetition_id FROM repetition_sources AS sources
            INNER JOIN evaluated ON sources.origin_repetition_id = evaluated.repetition_id
            WHERE sources.role = 'driver' AND evaluated.is_late
        )
),

faults AS (
    SELECT * FROM traced
    WHERE confirmed OR NOT needs_confirming
    UNION ALL BY NAME
    SELECT * FROM untraced
)

SELECT
    *,
    list(DISTINCT upstream || '.' || subject)
    FILTER (WHERE kind = 'after_apply' AND NOT needs_confirming AND coalesce(obstacle, 'set') IN ('set', 'filter', 'compact', 'distinct'))
        OVER (PARTITION BY repetition_id) AS certain_attributes,
    list(DISTINCT obstacle || '() (' || obstacle_path || ':' || obstacle_line || ')')
    FILTER (WHERE obstacle IN ('compact', 'distinct')) OVER (PARTITION BY repetition_id) AS thinning_calls
FROM faults
QUALIFY row_number() OVER (
    PARTITION BY repetition_id
    ORDER BY
        list_position(['impure', 'sensitive', 'after_apply'], kind),
        needs_confirming IS NULL,
        -- A filter or a function is to blame only if nothing is unknown without it.
        CASE
            WHEN obstacle IN ('try', 'can') THEN 3
            WHEN obstacle IN ('compact', 'distinct') THEN 2
            WHEN obstacle = 'filter' THEN 1
            ELSE 0
        END,
        is_named DESC NULLS LAST, is_deferred, needs_confirming, in_keys DESC, upstream, subject, upstream_path, repo,
        of_one_instance, obstacle, obstacle_path, obstacle_line
) = 1
