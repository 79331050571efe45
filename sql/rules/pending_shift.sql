-- The source as it stands would shift instances of a state, or lose their addresses, at the next apply.
WITH sites AS (
    SELECT repo, module_dir, address, path, line FROM call_sites
    UNION ALL
    SELECT repo, module_dir, address, path, line FROM resources
),

pending AS (
    SELECT
        facts.*,
        is_production(facts.root, environment := facts.environment) AS in_production,
        EXISTS ( -- noqa: CP03,LT01,LT06
            SELECT 1 FROM provider_types AS types
            WHERE types.holds IS NOT NULL AND list_contains(words(facts.replaced_types), types.type)
        ) AS loses_something,
        concat_ws(
            ' ', if(facts.repo = facts.block_repo, NULL, facts.repo), nullif(facts.root, '.'),
            nullif(facts.environment, 'default')
        ) AS deployment
    FROM pending_shift_facts AS facts
)

SELECT
    sites.repo,
    sites.module_dir,
    sites.path,
    sites.line,
    sites.address,
    pending.deployment AS discriminator,
    CASE
        WHEN pending.replaced = 0 AND pending.undetermined = 0
            THEN if(pending.in_production AND pending.defaults IS NULL, 'medium', 'low')
        WHEN pending.replaced = 0 OR pending.defaults IS NOT NULL THEN 'medium'
        WHEN pending.loses_something AND pending.in_production THEN 'critical'
        ELSE 'high'
    END AS severity,
    if(pending.defaults IS NULL, 'high', 'medium') AS confidence,
    concat(
        'The source and the state', ' of ' || nullif(pending.deployment, ''), ' disagree: ',
        CASE
            WHEN pending.former_instance IS NOT NULL
                THEN concat(pending.former_instance, ' in the state is ', pending.instance, ' in the source', ', with no moved block')
            WHEN pending.element_before <> pending.element_after
                THEN concat(
                    pending.instance, ' is ', pending.element_before, ' in the state, and would become ',
                    pending.element_after
                )
            ELSE concat(pending.instance, ' would take another instance''s element')
        END,
        '. The next apply would needlessly ',
        full_listing(list_filter([
            'replace ' || counted(nullif(pending.replaced, 0), 'instance'),
            'update ' || counted(nullif(pending.updated, 0), 'instance'),
            'update or replace ' || counted(nullif(pending.undetermined, 0), 'instance')
        ], LAMBDA part: part IS NOT NULL)),
        ', and change ' || nullif(pending.downstream, 0) || ' more with them',
        '.',
        ' That is, unless it is applied with another value than the default for '
        || listing(words(pending.defaults)) || '.'
    ) AS message,
    concat(
        if(pending.defaults IS NULL, 'Before', 'If it is, give that value in [[environments]]. Otherwise, before'),
        ' anyone applies, move each instance to its new address: `tfaudit moves` gives the moves,',
        ' from the commit that was last applied.'
    ) AS advice
FROM pending
INNER JOIN sites
    ON pending.block_repo = sites.repo AND pending.module_dir = sites.module_dir AND pending.address = sites.address
