-- One row per argument and source, where the keys are stable but the value comes from a position.
SELECT sources.*
FROM repetition_sources AS sources
WHERE
    sources.position_decides = 'value'
    AND sources.can_shift
    AND sources.repetition_id NOT IN (
        SELECT repeated.repetition_id FROM classified_repetitions AS repeated
        -- Where the keys may be positions too, the value shifts in either case.
        WHERE (repeated.pattern <> 'keyed' AND (repeated.pattern <> 'unresolved' OR repeated.gap IS NOT NULL))
            -- Terraform refuses a list here, so each.key is never a position in one.
            OR (repeated.construct = 'for_each' AND repeated.certain_kind = 'list')
    )
