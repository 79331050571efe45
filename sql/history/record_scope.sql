-- Records what this run looked at, and with which rules.

INSERT INTO run_repos BY NAME
SELECT
    coverage.*,
    repo_keys.repo_key,
    repos.commit_sha,
    getvariable('run') AS run_id
FROM coverage
INNER JOIN repo_keys ON coverage.repo = repo_keys.repo
INNER JOIN repos ON coverage.repo = repos.repo
ORDER BY coverage.repo;

INSERT INTO run_patterns BY NAME
SELECT
    getvariable('run') AS run_id,
    repetitions.repo,
    repo_keys.repo_key,
    repetitions.construct,
    repetitions.pattern,
    count(*) AS repetitions
FROM repetitions
INNER JOIN repo_keys ON repetitions.repo = repo_keys.repo
GROUP BY ALL
ORDER BY ALL;

INSERT INTO run_rules BY NAME
SELECT
    *,
    getvariable('run') AS run_id
FROM rule_digests;

CREATE TABLE module_states AS
WITH folders AS (
    SELECT
        repo,
        module_dir,
        content_digest,
        TRUE AS readable
    FROM modules
    UNION ALL BY NAME
    SELECT
        repo,
        containing_folder(path) AS module_dir,
        FALSE AS readable
    FROM files
    WHERE status = 'failed'
)

SELECT
    repo_keys.repo_key,
    folders.module_dir,
    coalesce(max(folders.content_digest::VARCHAR), '') AS content_digest,
    bool_and(folders.readable) AS readable
FROM folders
INNER JOIN repo_keys ON folders.repo = repo_keys.repo
GROUP BY repo_keys.repo_key, folders.module_dir;

INSERT INTO module_versions BY NAME
SELECT
    *,
    (SELECT coalesce(max(known.version_id), 0) FROM module_versions AS known)
    + row_number() OVER (ORDER BY repo_key, module_dir) AS version_id
FROM module_states
ANTI JOIN module_versions USING (repo_key, module_dir, content_digest, readable);

INSERT INTO run_module_versions BY NAME
SELECT
    getvariable('run') AS run_id,
    module_versions.version_id
FROM module_states
INNER JOIN module_versions USING (repo_key, module_dir, content_digest, readable)
ORDER BY module_versions.version_id;
