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
    if(uncovered.caller IS NULL, offers.status, 'declined') AS status,
    if(uncovered.caller IS NULL, offers.reason, 'caller-in-other-repository') AS reason,
    coalesce(
        'A caller in ' || uncovered.caller || ' needs moves of its own, and the audit could not check them.'
        || ' Run tfaudit fix --breaking, which does.',
        offers.note
    ) AS note,
    offers.with_callers
FROM offers
LEFT JOIN uncovered
    ON offers.repo = uncovered.repo
        AND offers.module_dir = uncovered.module_dir
        AND offers.address = uncovered.address
        AND offers.rule = uncovered.rule
        AND NOT offers.with_callers
