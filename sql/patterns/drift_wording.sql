-- One row per repetition in drift_effects, with the sentences that the drift rules share.
WITH unknown_impacts AS (
    SELECT
        repetition_id,
        mode(unknown_reason ORDER BY unknown_reason) AS reason
    FROM impacts
    WHERE status = 'unknown'
    GROUP BY repetition_id
)

SELECT
    effects.*,
    coalesce(edited.described, 'a list') AS collection,
    heads.head_address,
    worst.append_shifts,
    coalesce(listing(effects.arguments), 'its settings') AS shifted,
    concat(
        CASE effects.on_change
            WHEN 'replace' THEN 'Terraform destroys and recreates them'
            WHEN 'update' THEN 'Terraform rewrites each in place with another''s settings'
            ELSE 'Terraform rewrites or replaces them'
        END,
        CASE WHEN effects.on_change = 'replace' THEN
            CASE effects.holds
                WHEN 'data' THEN ', losing the data they hold'
                WHEN 'address' THEN ', interrupting the addresses they serve'
            END
        END,
        '.'
    ) AS consequence,
    CASE
        WHEN worst.does_harm THEN concat(
            ' Today, removing ', worst.removed_element,
            ' from ' || nullif(worst.collection, edited.name),
            ' in ' || nullif(concat_ws(
                ', ',
                nullif(nullif(worst.root, effects.module_dir), '.'),
                nullif(worst.environment, 'default')
            ), ''),
            ' ', listing(list_filter([
                'replaces ' || counted(nullif(worst.needless_replaced, 0), 'instance'),
                'updates ' || counted(nullif(worst.needless_updated, 0), 'instance'),
                'may change ' || counted(nullif(worst.undetermined, 0), 'instance')
            ], LAMBDA part: part IS NOT NULL)),
            ' that it should not touch',
            '; with stable keys it would destroy only ' || nullif(worst.keyed_destroyed, 0),
            '.',
            if(worst.append_shifts, ' Even adding an element at the end can shift others.', '')
        )
        WHEN worst.repetition_id IS NOT NULL AND unknown_impacts.repetition_id IS NULL
            THEN ' With today''s values no removal shifts anything.'
        ELSE concat(
            ' How many instances that affects is not known',
            ': ' || coalesce(unknown_impacts.reason, effects.unfollowed_because), '.'
        )
    END AS impact,
    CASE
        WHEN heads.head_address IS NOT NULL AND NOT coalesce(keys.identifies, FALSE)
            THEN 'Give ' || heads.head_address || ' stable keys first, then use for_each = '
                || heads.head_address || ' here, with a moved block for each instance.'
        WHEN keys.repetition_id IS NULL
            THEN 'Key the instances by a name that is written in the configuration, with a moved'
                || ' block for each instance.'
        WHEN keys.unusable_because IS NOT NULL
            THEN concat(
                'Do not use the element', '''s ' || keys.fields[1], ' as a key: it ',
                keys.unusable_because, '. Make the collection a map whose keys are names written in',
                ' the configuration, use for_each over that, and add a moved block for each instance.'
            )
        ELSE concat(
            if(keys.is_added, 'Write a name for each element in the configuration, use', 'Use'),
            ' for_each keyed by ',
            CASE
                WHEN keys.is_map_key THEN 'the map''s keys,'
                WHEN len(keys.fields) > 1
                    THEN 'the element''s ' || full_listing(keys.fields) || ' together,'
                ELSE concat(
                    'the element', '''s ' || keys.fields[1],
                    if(keys.fields[1] = keys.argument, '', ', which sets ' || keys.argument),
                    if(keys.may_repeat, ', if that is unique,', ',')
                )
            END,
            ' and add a moved block for each instance.'
        )
    END AS rekeying
FROM drift_effects AS effects
LEFT JOIN edited_collections AS edited ON effects.repetition_id = edited.repetition_id
LEFT JOIN chain_heads AS heads ON effects.repetition_id = heads.repetition_id
LEFT JOIN natural_keys AS keys ON effects.repetition_id = keys.repetition_id
LEFT JOIN worst_impacts AS worst ON effects.repetition_id = worst.repetition_id
LEFT JOIN unknown_impacts ON effects.repetition_id = unknown_impacts.repetition_id
