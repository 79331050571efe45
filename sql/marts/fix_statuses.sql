-- One row per block and rule: what `tfaudit fix` offers. A fix that a caller in another repository
-- depends on counts only if it was worked out with those callers.
WITH offers AS (
    SELECT * FROM fix_facts
    QUALIFY row_number() OVER (
        PARTITION BY repo, module_dir, address, rule ORDER BY with_callers DESC, status ASC, note ASC
    ) = 1
),

calls AS (
    SELECT
        repo,
        path || ':' || line AS place,
        target_repo,
        target_dir
    FROM module_calls
    UNION ALL
    SELECT
        repo,
        root AS place,
        target_repo,
        target_dir
    FROM unit_sources
),

uncovered AS (
    SELECT
        exposed.repo,
        exposed.module_dir,
        exposed.address,
        exposed.rule,
        min(calls.repo || ' (' || calls.place || ')') AS caller
    FROM fix_exposures AS exposed
    INNER JOIN calls
        ON exposed.repo = calls.target_repo AND exposed.called_dir = calls.target_dir
    WHERE calls.repo <> exposed.repo
    GROUP BY exposed.repo, exposed.module_dir, exposed.address, exposed.rule
)

SELECT
    offers.repo,
    offers.module_dir,
    offers.address,
    offers.rule,
    if(lagging.note IS NULL AND uncovered.caller IS NULL, offers.status, 'declined') AS status,
    CASE
        WHEN lagging.note IS NOT NULL THEN 'state-mismatch'
        WHEN uncovered.caller IS NOT NULL THEN 'caller-in-other-repository'
        ELSE offers.reason
    END AS reason,
    coalesce(
        lagging.note,
        'A caller in ' || uncovered.caller || ' needs moves of its own, and the audit could not check them.'
        || ' Run tfaudit fix --breaking, which does.',
        offers.note
    ) AS note,
    offers.awaits_apply,
    offers.outdated_path,
    offers.version_obstacle,
    offers.with_callers
FROM offers
LEFT JOIN uncovered
    ON offers.repo = uncovered.repo
        AND offers.module_dir = uncovered.module_dir
        AND offers.address = uncovered.address
        AND offers.rule = uncovered.rule
        AND NOT offers.with_callers
LEFT JOIN lagging_blocks AS lagging
    ON offers.repo = lagging.repo
        AND offers.module_dir = lagging.module_dir
        AND offers.address = lagging.address
        AND offers.status <> 'declined'
