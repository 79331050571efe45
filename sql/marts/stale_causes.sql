-- One row per folder and file, module or state that it can no longer read, which makes the findings of
-- that folder, its callers and what they call stale. Repositories that failed are in repos.
-- repo: The folder's repository.
-- module_dir: The folder.
-- kind: file, state, or call for a module that is no longer followed.
-- input_repo: The repository that holds the file or the call.
-- name: The file's path; a local call's folder and address; a remote call's source without its
--   ref; which state it is.
-- line: The line of the error, if it has one.
-- error: Why it cannot be read.
SELECT
    repo,
    module_dir,
    kind,
    input_repo,
    name,
    line,
    error
FROM lost_inputs
WHERE input IS NOT NULL
ORDER BY ALL
