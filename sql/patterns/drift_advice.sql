-- One row per explanation in drift_effects, with how to key the block and how to pin a pool.
SELECT
    pins.*,
    keys.rekeying
FROM pinning_advice AS pins
INNER JOIN rekeying_advice AS keys ON pins.repetition_id = keys.repetition_id
