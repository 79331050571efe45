-- One row per explanation in drift_effects, with how to key the block and how to pin a pool.
WITH outdated AS (
    SELECT DISTINCT
        effects.repetition_id,
        ' The Terraform version in use cannot make these moves: upgrade first, or use terraform state mv if it has for_each.'
            AS upgrade
    FROM drift_effects AS effects
    INNER JOIN fix_statuses AS fixes ON effects.repo = fixes.repo AND effects.module_dir = fixes.module_dir
    WHERE fixes.reason = 'terraform-version'
)

SELECT
    pins.* REPLACE (pins.pinning || if(contains(pins.pinning, 'moved block'), coalesce(outdated.upgrade, ''), '') AS pinning),
    keys.rekeying || if(
        contains(keys.rekeying, 'moved block') AND NOT contains(keys.rekeying, 'state mv'), coalesce(outdated.upgrade, ''), ''
    ) AS rekeying
FROM pinning_advice AS pins
INNER JOIN rekeying_advice AS keys ON pins.repetition_id = keys.repetition_id
LEFT JOIN outdated ON pins.repetition_id = outdated.repetition_id
