-- One row per repository: how much of it the audit could read and classify.
-- repo: The repository.
-- status: ok, or failed if it could not be read.
-- error: Why it could not be read.
-- files: Terraform files found.
-- files_failed: Terraform files that could not be read. The files table says why.
-- resources: Resource blocks.
-- repetitions: Uses of count, for_each and dynamic.
-- unresolved: Repetitions whose pattern could not be told.
-- calls: Module blocks.
-- calls_unfollowed: Module blocks whose module could not be read. unfollowed_calls says why.
-- calls_partly_followed: Module blocks whose remote module has a call that could not be followed.
WITH call_counts AS (
    SELECT
        calls.repo,
        count(*) AS calls,
        count(calls.unresolved_reason) AS unfollowed,
        count(gaps.address) AS partly_followed
    FROM module_calls AS calls
    LEFT JOIN (SELECT DISTINCT repo, module_dir, address FROM inner_call_gaps) AS gaps
        ON calls.repo = gaps.repo AND calls.module_dir = gaps.module_dir AND calls.address = gaps.address
    GROUP BY calls.repo
),

file_counts AS (
    SELECT
        repo,
        count(*) AS files,
        count(*) FILTER (WHERE status = 'failed') AS files_failed
    FROM files
    GROUP BY repo
),

resource_counts AS (
    SELECT
        repo,
        count(*) AS resources
    FROM resources
    GROUP BY repo
),

repetition_counts AS (
    SELECT
        repo,
        count(*) AS repetitions,
        count(*) FILTER (WHERE pattern = 'unresolved') AS unresolved
    FROM repetitions
    GROUP BY repo
)

SELECT
    repos.repo,
    repos.status,
    repos.error,
    coalesce(file_counts.files, 0)::INTEGER AS files,
    coalesce(file_counts.files_failed, 0)::INTEGER AS files_failed,
    coalesce(resource_counts.resources, 0)::INTEGER AS resources,
    coalesce(repetition_counts.repetitions, 0)::INTEGER AS repetitions,
    coalesce(repetition_counts.unresolved, 0)::INTEGER AS unresolved,
    coalesce(call_counts.calls, 0)::INTEGER AS calls,
    coalesce(call_counts.unfollowed, 0)::INTEGER AS calls_unfollowed,
    coalesce(call_counts.partly_followed, 0)::INTEGER AS calls_partly_followed
FROM repos
LEFT JOIN call_counts ON repos.repo = call_counts.repo
LEFT JOIN file_counts ON repos.repo = file_counts.repo
LEFT JOIN resource_counts ON repos.repo = resource_counts.repo
LEFT JOIN repetition_counts ON repos.repo = repetition_counts.repo
ORDER BY repos.repo
