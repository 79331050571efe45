-- A folder that is still there and shows no files is what a missing mount or a failed copy leaves.
-- It cannot be read, unless a new commit says that its files were deleted.

CREATE TABLE earlier_modules AS
SELECT
    earlier.* EXCLUDE (version_id),
    repo_keys.repo
FROM modules_of_run(run_before(getvariable('run'))) AS earlier
INNER JOIN repo_keys ON earlier.repo_key = repo_keys.repo_key;

CREATE TABLE emptied_folders AS
WITH last_commits AS (
    SELECT
        run_repos.repo_key,
        arg_max(run_repos.commit_sha, runs.sequence) AS commit_sha
    FROM run_repos
    INNER JOIN runs ON run_repos.run_id = runs.run_id
    INNER JOIN runs AS own ON runs.sequence < own.sequence AND own.run_id = getvariable('run')
    GROUP BY run_repos.repo_key
)

SELECT DISTINCT
    emptied.repo,
    emptied.path,
    earlier.module_dir
FROM empty_folders AS emptied
INNER JOIN repos ON emptied.repo = repos.repo
INNER JOIN earlier_modules AS earlier ON emptied.repo = earlier.repo
LEFT JOIN last_commits ON earlier.repo_key = last_commits.repo_key
CROSS JOIN this_run
WHERE
    NOT this_run.accepts_unread
    AND (earlier.stale OR coalesce(repos.commit_sha = last_commits.commit_sha, TRUE))
    AND (
        is_within(earlier.module_dir, emptied.path)
        OR contains(
            chr(10) || array_to_string(earlier.inputs_read, chr(10)), chr(10) || emptied.path || '/'
        )
    )
    -- The files that the code reads there may all be dotfiles.
    AND NOT EXISTS (
        SELECT 1 FROM input_facts AS inputs
        WHERE
            inputs.input_repo = emptied.repo
            AND inputs.error IS NULL
            AND starts_with(inputs.name, emptied.path || '/')
    );

UPDATE repos SET status = 'failed', error = 'it is empty, and held Terraform files before'
WHERE repo IN (SELECT emptied.repo FROM emptied_folders AS emptied WHERE emptied.path = '.');

INSERT INTO input_facts BY NAME
SELECT
    repo,
    module_dir,
    'file' AS kind,
    repo AS input_repo,
    path AS name,
    'the folder is empty, and held files before; if they are gone for good, remove it' AS error,
    'fault' AS absence,
    TRUE AS is_listed
FROM emptied_folders
WHERE path <> '.';
