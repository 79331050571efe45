-- One row per rule and source block, with its fingerprint and whether the config excludes it.
-- One in a vendored module is excluded too, since the calls to that module have their own. So is one
-- that another finding summarises: history still knows it, and never takes it for fixed.
-- A fingerprint leaves out the file and the line, because blocks move.
WITH one_per_block AS (
    SELECT * FROM rule_findings
    QUALIFY row_number() OVER (
        PARTITION BY rule, repo, module_dir, address, discriminator, path, line
        ORDER BY severity_order(severity) DESC, message, advice
    ) = 1
),

numbered AS (
    SELECT
        found.* REPLACE (
            found.advice || if(
                regexp_matches(replace(found.advice, 'no moved block', ''), outdated.unsupported)
                AND NOT contains(found.advice, 'state mv'),
                outdated.upgrade, ''
            ) AS advice
        ),
        repo_keys.repo_key,
        -- Above 1 only where a module declares an address twice.
        row_number() OVER (
            PARTITION BY found.rule, found.repo, found.module_dir, found.address, found.discriminator
            ORDER BY found.path, found.line
        ) AS occurrence
    FROM one_per_block AS found
    INNER JOIN repo_keys ON found.repo = repo_keys.repo
    LEFT JOIN outdated_modules AS outdated ON found.repo = outdated.repo AND found.module_dir = outdated.module_dir
)

SELECT
    numbered.* EXCLUDE (occurrence, is_summarised),
    left(sha256(to_json([
        rule, repo_key, module_dir, address, discriminator, occurrence::VARCHAR
    ])::VARCHAR), 16) AS fingerprint,
    coalesce(numbered.is_summarised, FALSE)
    OR EXISTS ( -- noqa: CP03,LT01,LT06
        SELECT 1 FROM config_exclusions AS exclusions
        WHERE fits_glob(numbered.repo, exclusions.repo) AND fits_glob(numbered.path, exclusions.path)
    )
    OR EXISTS ( -- noqa: CP03,LT01,LT06
        SELECT 1 FROM vendored_modules AS copies
        WHERE numbered.repo = copies.repo AND numbered.module_dir = copies.module_dir
    ) AS excluded
FROM numbered
