-- Keys or a count that need a value known only after apply. It ranks lower where one upstream
-- resource is all that is needed, since plans work for as long as that exists.
WITH late AS (
    SELECT
        faults.*,
        coalesce(faults.upstream || '.', '') || faults.subject AS attribute,
        coalesce(upstream.pattern <> 'toggle', FALSE) AS upstream_repeats,
        if(faults.subject = 'id', types.id_copies, NULL) AS known_twin,
        types.provider,
        types.provider_version
    FROM key_faults AS faults
    LEFT JOIN classified_repetitions AS upstream
        ON faults.upstream_repetition_id = upstream.repetition_id
    LEFT JOIN provider_types AS types ON faults.upstream_type = types.type
    WHERE faults.kind = 'after_apply'
)

SELECT
    repeated.repo,
    repeated.module_dir,
    repeated.path,
    repeated.line,
    repeated.address,
    repeated.input AS discriminator,
    repeated.expression,
    repeated.repetition_id,
    if(late.upstream_repeats, 'high', 'medium') AS severity,
    CASE
        WHEN mismatches.caveat IS NOT NULL THEN if(late.confirmed, 'medium', 'low')
        ELSE if(late.confirmed, 'high', 'medium')
    END AS confidence,
    concat(
        repeated.introduction,
        if(repeated.construct = 'count', 'The count needs ', 'The keys need '), late.attribute,
        CASE
            WHEN late.upstream_repo <> repeated.repo
                THEN ' (' || late.upstream_path || ' in ' || late.upstream_repo || ')'
            WHEN late.upstream_dir <> repeated.module_dir THEN ' (' || late.upstream_path || ')'
        END,
        ', which is known only after apply. Plans work as long as ',
        CASE
            WHEN late.upstream_repeats
                THEN 'every instance of it already exists, and fail whenever one is added or replaced.'
            ELSE 'what it comes from already exists, and fail in a new environment or when that is'
                || ' replaced.'
        END,
        mismatches.caveat
    ) AS message,
    CASE
        WHEN late.known_twin IS NOT NULL AND late.upstream_repo IN (SELECT repos.repo FROM repos)
            THEN concat(
                'Read ', late.upstream, '.', late.known_twin, ' instead: it has the same value, and',
                ' is known at plan time if the configuration sets it.'
            )
        WHEN repeated.input IS NOT NULL
            THEN concat(
                'Give ', repeated.input, ' a value that is known at plan time, such as one built from names in',
                ' the configuration, or use an input that takes a map with keys you write, if the module has',
                ' one. Otherwise apply ', coalesce(late.upstream, 'what it comes from'), ' first, with -target.'
            )
        WHEN repeated.construct = 'count'
            THEN 'Decide the count from configuration, such as a bool variable or the condition'
                || ' that creates the upstream resource.'
        ELSE 'Use a map whose keys are written in the configuration and keep the unknown values as'
            || ' its values. Add a moved block for each existing instance whose key changes.'
    END AS advice
FROM late
INNER JOIN key_sites AS repeated ON late.repetition_id = repeated.repetition_id
LEFT JOIN version_mismatches AS mismatches
    ON late.upstream_repo = mismatches.repo
        AND late.upstream_dir = mismatches.module_dir
        AND late.provider = mismatches.provider
        AND late.provider_version = mismatches.provider_version
