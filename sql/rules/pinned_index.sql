-- A fixed index into a positional block. The instances of a spread pool keep their numbers.
WITH pins AS (
    SELECT
        reads.repo,
        reads.module_dir,
        reads.path,
        reads.line,
        reads.address,
        reads.target,
        reads.target_repetition_id,
        -- A called module has other callers, and the list we would name may be one of theirs.
        reads.repo = reads.target_repo AND reads.module_dir = reads.target_dir AS is_own,
        list(DISTINCT reads.target || '[' || reads.fixed_index || ']' ORDER BY reads.target || '[' || reads.fixed_index || ']') AS instances
    FROM read_facts AS reads
    INNER JOIN drift_effects AS effects ON reads.target_repetition_id = effects.repetition_id
    WHERE reads.fixed_index IS NOT NULL AND effects.pattern = 'positional' AND NOT effects.is_spread
    GROUP BY ALL
)

SELECT
    pins.repo,
    pins.module_dir,
    pins.path,
    pins.line,
    pins.address,
    pins.target AS discriminator,
    pins.instances[1] AS expression,
    if(pins.is_own, pins.target_repetition_id, NULL) AS repetition_id,
    'low' AS severity,
    'high' AS confidence,
    concat(
        'This reads ', listing(pins.instances), ', and which instance has that index depends on ',
        coalesce(edited.described, 'the order of a list in that module or its call'), '. After an edit there it silently points at another.'
    ) AS message,
    if(
        pins.is_own,
        'Give ' || pins.target || ' stable keys, and refer to the instance by its key.',
        'Select the instance by a name or an attribute, from an output that carries one.'
    ) AS advice
FROM pins
LEFT JOIN edited_collections AS edited ON pins.target_repetition_id = edited.repetition_id AND pins.is_own
