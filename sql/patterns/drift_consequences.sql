-- One row per explanation in drift_effects, with what Terraform does to the instances that shift.
SELECT
    effects.repetition_id,
    if(
        effects.is_sized_by_list AND (effects.construct = 'count' OR effects.has_position_in_key),
        ', and a removal destroys the last instance, whichever element was removed', ''
    ) AS last_loss,
    (
        tied.may_only_update AND tied.forcing_arguments IS NOT NULL AND coalesce(described.needless_replaced, 0) = 0
        AND NOT (effects.only_follows OR effects.is_contingent)
        -- A new key replaces an instance whatever its arguments are.
        AND variations.changes_keys IS NOT TRUE
    ) IS TRUE AS may_stay,
    CASE
        WHEN effects.is_refused THEN concat(
            'prevent_destroy fails any plan that replaces them.',
            CASE effects.holds
                WHEN 'data' THEN ' Lifting it would lose the data they hold.'
                WHEN 'address' THEN ' Lifting it would interrupt the addresses they serve.'
            END
        )
        WHEN effects.keeps_objects
            THEN 'Terraform replaces them in its state, though destroying one leaves the object in place.'
        WHEN effects.effect = 'replace' AND list_contains(words(described.updated_types), effects.type)
            AND NOT list_contains(words(described.replaced_types), effects.type)
            THEN 'Terraform updates each in place with another''s settings, and replaces blocks that follow them.'
        WHEN effects.effect = 'replace' THEN concat(
            'Terraform destroys and recreates them',
            CASE
                WHEN effects.is_contingent AND leads.own_list IS NULL THEN ' if that changes what they read'
                WHEN may_stay OR (
                    effects.construct = 'count' AND NOT (effects.is_measured OR effects.only_follows)
                    AND (tied.own_only_updates OR tied.link IS NOT NULL OR NOT effects.is_sized_by_list)
                ) THEN ' if that changes their ' || replace(listing(tied.forcing_arguments), ' and ', ' or ')
            END,
            CASE
                WHEN effects.only_followers_hold AND effects.holds = 'data' THEN ', and with them blocks that hold data'
                WHEN effects.only_followers_hold AND effects.holds = 'address' THEN ', and with them blocks that serve addresses'
                WHEN effects.holds = 'data' THEN ', losing the data they hold'
                WHEN effects.holds = 'address' THEN ', interrupting the addresses they serve'
            END,
            '.',
            if(may_stay, ' Otherwise it updates each in place with another''s settings' || last_loss || '.', '')
        )
        WHEN effects.effect = 'update' AND effects.is_contingent
            THEN 'Terraform updates them in place if that changes what they read.'
        WHEN effects.effect = 'update' AND effects.only_follows AND effects.id_arguments IS NOT NULL
            THEN 'Terraform updates each in place to point at what then has its index.'
        WHEN effects.effect = 'update' AND effects.only_follows
            THEN concat('Terraform updates them in place if that changes their ', coalesce(replace(listing(effects.arguments), ' and ', ' or '), 'settings'), '.')
        WHEN effects.effect = 'update'
            THEN concat(
                'Terraform updates each in place with another''s settings', ', including its ' || effects.own_address,
                if(effects.holds = 'data', last_loss, ''), '.'
            )
        WHEN effects.effect = 'inert' THEN 'Terraform replaces them, which changes only its state.'
        WHEN effects.effect = 'ignored' AND effects.only_follows AND starts_with(effects.followed['address'], 'data.') IS NOT TRUE
            THEN 'ignore_changes hides that from the plan: each keeps what it had, even if that came from an'
                || ' instance that is replaced.'
        WHEN effects.effect = 'ignored'
            THEN 'ignore_changes hides that from the plan: each keeps what it had, and a removal destroys'
                || ' the last instance, whichever element was removed.'
        WHEN effects.effect = 'provision' THEN provisioned.consequence
        WHEN effects.is_contingent THEN 'Terraform updates or replaces them if that changes what they read.'
        ELSE 'Terraform updates or replaces them.'
    END AS consequence
FROM drift_effects AS effects
LEFT JOIN ranked_impacts AS described ON effects.repetition_id = described.repetition_id AND described.preference = 1
LEFT JOIN drift_arguments AS tied ON effects.repetition_id = tied.repetition_id
LEFT JOIN variation_facts AS variations ON effects.repetition_id = variations.repetition_id
LEFT JOIN drift_leads AS leads ON effects.repetition_id = leads.repetition_id
LEFT JOIN provisioner_wording AS provisioned ON effects.repetition_id = provisioned.repetition_id
