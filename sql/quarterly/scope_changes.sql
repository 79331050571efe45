-- One row per repository or rule that joined or left the audit in the quarter, and per rule that
-- was revised. The first run of all has nothing to differ from.
WITH members AS (
    SELECT run_id, 'repository' AS kind, repo_key AS id, repo AS name, '' AS digest FROM run_repos
    UNION ALL
    SELECT run_id, 'rule', rule AS id, rule AS name, digest FROM run_rules
),

steps AS (
    SELECT * FROM quarter_runs
    WHERE NOT is_opening AND previous_run_id IS NOT NULL
),

sides AS (
    SELECT
        steps.sequence,
        steps.as_of AS day,
        members.kind,
        arg_max(members.name, members.run_id = steps.run_id) AS name,
        max(members.digest) FILTER (WHERE members.run_id = steps.previous_run_id) AS old_digest,
        max(members.digest) FILTER (WHERE members.run_id = steps.run_id) AS new_digest
    FROM steps
    INNER JOIN members ON members.run_id IN (steps.run_id, steps.previous_run_id)
    GROUP BY steps.sequence, steps.as_of, members.kind, members.id
)

SELECT
    day,
    kind,
    name,
    CASE
        WHEN old_digest IS NULL THEN 'added'
        WHEN new_digest IS NULL THEN 'dropped'
        ELSE 'revised'
    END AS change
FROM sides
WHERE old_digest IS DISTINCT FROM new_digest
ORDER BY change = 'revised', sequence, kind, change, name
