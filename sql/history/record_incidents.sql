-- Keeps each incident once, under the earliest run in the timeline that saw it.

CREATE TABLE incidents_seen AS
SELECT
    getvariable('run') AS run_id,
    repo_keys.repo_key,
    incidents.repo,
    incidents.commit_sha,
    incidents.committed_at,
    incidents.kind,
    incidents.module_dir,
    incidents.path,
    incidents.address,
    incidents.instances_affected,
    incidents.message
FROM incidents
INNER JOIN repo_keys ON incidents.repo = repo_keys.repo
UNION ALL BY NAME
SELECT * FROM incident_history;

DELETE FROM incident_history;

INSERT INTO incident_history BY NAME
SELECT seen.*
FROM incidents_seen AS seen
INNER JOIN runs ON seen.run_id = runs.run_id
QUALIFY row_number() OVER (
    PARTITION BY seen.repo_key, seen.commit_sha, seen.kind, seen.module_dir, seen.address
    ORDER BY runs.sequence, seen.path, seen.message
) = 1
ORDER BY seen.committed_at, seen.repo_key, seen.module_dir, seen.address;
