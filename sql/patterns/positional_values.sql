-- One row per argument and source, where the keys are stable but the value comes from a position.
-- A position among the instances of a pool is stable; one that may be a map's key proves nothing.
SELECT sources.*
FROM repetition_sources AS sources
INNER JOIN classified_repetitions AS repeated ON sources.repetition_id = repeated.repetition_id
LEFT JOIN classified_repetitions AS origin ON sources.origin_repetition_id = origin.repetition_id
WHERE
    sources.role = 'value'
    AND sources.how <> 'maybe'
    AND sources.kind <> 'range'
    AND NOT sources.superseded
    AND repeated.pattern = 'keyed'
    AND (sources.kind <> 'block' OR origin.pattern = 'positional')
