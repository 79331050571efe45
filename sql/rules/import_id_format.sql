-- An import ID that fits none of the forms that its resource type accepts. Text that is not known
-- can only add parts, so such an ID is refused only for too many parts or for an empty one.
WITH imports AS (
    SELECT
        imports.*,
        types.import_format,
        mismatches.caveat,
        if(types.regional, regexp_replace(imports.import_id, '@[a-z]{2,4}(-[a-z]+)+-\d+$', ''), imports.import_id) AS bare_id
    FROM import_facts AS imports
    INNER JOIN provider_types AS types ON imports.type = types.type
    LEFT JOIN version_mismatches AS mismatches
        ON imports.repo = mismatches.repo
            AND imports.module_dir = mismatches.module_dir
            AND types.provider = mismatches.provider
            AND types.provider_version = mismatches.provider_version
    WHERE NOT (types.imports_arn AND (
        starts_with(imports.import_id, 'arn:') OR coalesce(starts_with('arn:', imports.known_start), FALSE)
    ))
),

attempts AS (
    SELECT
        imports.*,
        formats.separator,
        len(formats.parts) AS wanted,
        if(formats.separator IS NULL, [imports.bare_id], string_split(imports.bare_id, formats.separator)) AS found,
        imports.known_start IS NOT NULL AS is_partial,
        -- How many parts keep their place and their text, however the rest falls.
        CASE
            WHEN NOT formats.open_ended THEN wanted
            WHEN is_partial THEN least(len(string_split(imports.known_start, formats.separator)), wanted) - 1
            ELSE if(len(found) > wanted, wanted - 1, wanted)
        END AS settled,
        list_select(formats.parts, list_filter(
            range(1, settled + 1), LAMBDA n: found[n] = '' AND NOT list_contains(formats.may_be_empty, n - 1)
        )) AS empty_parts,
        CASE
            WHEN is_partial AND (len(found) < wanted OR formats.separator IN ('-', '@')) THEN NULL
            WHEN len(found) = 1 AND wanted > 1 THEN 'has no "' || formats.separator || '" between its parts'
            WHEN len(found) < wanted OR (len(found) > wanted AND NOT formats.open_ended)
                THEN 'has ' || if(is_partial, 'at least ', '') || len(found) || ' parts instead of ' || wanted
            WHEN len(empty_parts) > 0 THEN 'leaves ' || listing(empty_parts) || ' empty'
        END AS problem
    FROM imports
    INNER JOIN provider_import_formats AS formats ON imports.type = formats.type
),

-- A path with fixed words. Of one that is partly known, only their letter case can be judged.
path_attempts AS (
    SELECT
        imports.*,
        regexp_matches(imports.import_id, patterns.pattern, 'i') AS fits_in_any_case,
        CASE
            WHEN regexp_matches(imports.import_id, patterns.pattern) THEN NULL
            WHEN fits_in_any_case THEN 'has a fixed word in the wrong letter case'
            WHEN imports.known_start IS NULL THEN 'fits no form that ' || imports.type || ' accepts'
        END AS problem
    FROM imports
    INNER JOIN provider_import_patterns AS patterns ON imports.type = patterns.type
),

all_attempts AS (
    SELECT * FROM attempts
    UNION ALL BY NAME
    SELECT * FROM path_attempts
),

refused AS (
    SELECT * FROM all_attempts
    QUALIFY bool_and(problem IS NOT NULL) OVER (PARTITION BY repo, path, line, import_id)
)

SELECT
    repo,
    module_dir,
    path,
    line,
    address,
    import_id AS expression,
    'high' AS severity,
    if(caveat IS NULL, 'high', 'low') AS confidence,
    concat(
        'The import ID "', import_id, '" ', problem, ', so the provider refuses it and the plan',
        ' fails.', caveat
    ) AS message,
    concat('Write the ID of ', type, ' as ', import_format, '.') AS advice
FROM refused
QUALIFY row_number() OVER (
    PARTITION BY repo, path, line, address
    ORDER BY import_id, NOT fits_in_any_case, len(found) = 1, abs(len(found) - wanted), problem
) = 1
