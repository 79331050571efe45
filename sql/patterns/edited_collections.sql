-- One row per repetition with the one collection to point at. That is the collection behind its
-- worst impact or, where no impact is known, the likeliest to be edited.
WITH candidates AS (
    SELECT
        repetition_id,
        collection AS name,
        collection_repo AS repo,
        collection_path AS path,
        collection_line AS line,
        0 AS preference
    FROM worst_impacts
    WHERE does_harm AND NOT in_example
    UNION ALL
    SELECT
        repetition_id,
        name,
        repo,
        path,
        line,
        preference
    FROM ranked_collections
    WHERE preference = 1
)

SELECT
    candidates.* EXCLUDE (preference),
    concat(
        candidates.name, ' (', candidates.path, ':', candidates.line,
        ' in ' || nullif(candidates.repo, facts.repo), ')'
    ) AS described
FROM candidates
INNER JOIN repetition_facts AS facts ON candidates.repetition_id = facts.repetition_id
QUALIFY row_number() OVER (PARTITION BY candidates.repetition_id ORDER BY candidates.preference) = 1
