-- One row per module and provider whose lock or constraint rules out the catalogue's major version.
WITH catalogued AS (
    SELECT DISTINCT
        provider,
        provider_version,
        try_cast(split_part(provider_version, '.', 1) AS INTEGER) AS major
    FROM provider_types
    WHERE provider_version IS NOT NULL
)

SELECT
    required.repo,
    required.module_dir,
    required.provider,
    catalogued.provider_version,
    concat(
        ' This rests on ', required.provider, ' ', catalogued.provider_version, ', but ',
        required.path, ' asks for ', required.versions, ', which may differ.'
    ) AS caveat
FROM provider_requirements AS required
INNER JOIN catalogued ON required.provider = catalogued.provider
WHERE required.lowest_major > catalogued.major OR required.highest_major < catalogued.major
QUALIFY row_number() OVER (
    PARTITION BY required.repo, required.module_dir, required.provider, catalogued.provider_version
    ORDER BY required.path, required.versions
) = 1
