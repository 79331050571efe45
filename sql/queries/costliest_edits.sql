-- Needless changes that removing one element would plan, in each environment.
SELECT
    impacts.root_repo AS repo,
    impacts.root,
    impacts.environment,
    repetitions.address,
    impacts.collection,
    impacts.removed_element,
    impacts.replaced - impacts.keyed_replaced AS needlessly_replaced,
    impacts.updated - impacts.keyed_updated AS needlessly_updated,
    impacts.undetermined
FROM impacts
INNER JOIN repetitions ON impacts.repetition_id = repetitions.repetition_id
WHERE
    impacts.replaced > impacts.keyed_replaced
    OR impacts.updated > impacts.keyed_updated
    OR impacts.undetermined > 0
ORDER BY
    needlessly_replaced DESC, needlessly_updated DESC,
    impacts.root_repo ASC, impacts.root ASC, impacts.environment ASC, repetitions.address ASC
