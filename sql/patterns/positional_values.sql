-- One row per argument and source, where the keys are stable but the value comes from a position.
SELECT sources.*
FROM repetition_sources AS sources
INNER JOIN classified_repetitions AS repeated ON sources.repetition_id = repeated.repetition_id
WHERE sources.position_decides = 'value' AND sources.can_shift AND repeated.pattern = 'keyed'
