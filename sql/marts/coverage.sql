-- One row per repository: how much of it the audit could read and classify.
-- repo: The repository.
-- status: ok, or failed if it could not be read.
-- error: Why it could not be read.
-- files: Terraform files found.
-- files_failed: Terraform files that could not be read. The files table says why.
-- resources: Resource blocks.
-- repetitions: Uses of count, for_each and dynamic.
-- unresolved: Repetitions whose pattern could not be told.
WITH file_counts AS (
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
    coalesce(repetition_counts.unresolved, 0)::INTEGER AS unresolved
FROM repos
LEFT JOIN file_counts ON repos.repo = file_counts.repo
LEFT JOIN resource_counts ON repos.repo = resource_counts.repo
LEFT JOIN repetition_counts ON repos.repo = repetition_counts.repo
ORDER BY repos.repo
