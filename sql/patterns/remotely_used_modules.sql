-- One row per module that another repository reaches, or a Terragrunt unit by a remote source.
-- How many instances its blocks have there was not recorded.
WITH RECURSIVE shared (repo, module_dir) AS (
    SELECT target_repo, target_dir FROM (
        SELECT target_repo, target_dir FROM module_calls
        WHERE target_repo <> repo
        UNION ALL
        SELECT target_repo, target_dir FROM unit_sources
    ) AS calls
    UNION
    SELECT
        calls.target_repo,
        calls.target_dir
    FROM shared
    INNER JOIN module_calls AS calls ON shared.repo = calls.repo AND shared.module_dir = calls.module_dir
)

SELECT repo, module_dir FROM shared
