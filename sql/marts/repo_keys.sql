-- One row per repository, with the key that fingerprints and history know it by: the name under
-- which it was first recorded. So a rename changes no fingerprint, if the old name is listed.
WITH names AS (
    SELECT repo, repo AS name FROM repos
    UNION
    SELECT repo, former_name AS name FROM repo_former_names
),

recorded_keys AS (
    SELECT
        repo AS name,
        arg_max(repo_key, run_id) AS repo_key
    FROM run_repos
    GROUP BY repo
),

key_ages AS (
    SELECT
        repo_key,
        min(run_id) AS first_run_id
    FROM run_repos
    GROUP BY repo_key
),

claims AS (
    SELECT
        names.repo,
        coalesce(recorded_keys.repo_key, names.name) AS repo_key,
        names.name <> names.repo AS by_former_name
    FROM names
    LEFT JOIN recorded_keys ON names.name = recorded_keys.name
    LEFT JOIN key_ages ON recorded_keys.repo_key = key_ages.repo_key
    QUALIFY row_number() OVER (
        PARTITION BY names.repo ORDER BY key_ages.first_run_id, by_former_name DESC, names.name
    ) = 1
)

-- When a new repository takes the name that a renamed one gave up, the renamed one keeps the key.
SELECT
    claims.repo,
    if(
        row_number() OVER (
            PARTITION BY claims.repo_key
            ORDER BY claims.by_former_name DESC, claims.repo = claims.repo_key, claims.repo
        ) = 1,
        claims.repo_key,
        claims.repo || '#' || this_run.run_id
    ) AS repo_key
FROM claims
CROSS JOIN this_run
