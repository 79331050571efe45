-- One row per explanation in drift_effects whose shift reaches only a provisioner, with what that does.
SELECT
    repetition_id,
    CASE
        WHEN shared_triggers IS NOT NULL
            THEN 'the provisioner does not run for the element that an instance then has, unless the edit'
                || ' also changes the triggers, which runs it again for every instance.'
        WHEN only_follows THEN 'the provisioner does not run again for what then has that index.'
        -- A longer list makes no new instance, and only a new instance is provisioned.
        WHEN construct = 'count' AND NOT is_sized_by_list
            THEN 'the provisioner does not run for the element that an instance then has. If the count is'
                || ' raised too, it runs only for the added index.'
        ELSE 'the provisioner runs for the wrong element: after an insertion it runs again for the'
            || ' last one, and never for the new one.'
    END AS consequence
FROM drift_effects
WHERE effect = 'provision'
