-- Format 2 knows what findings are derived from, which runs were reported, and what edits raised.

ALTER TABLE runs ADD COLUMN reported BOOLEAN DEFAULT TRUE;
ALTER TABLE runs ADD COLUMN compared_run_id INTEGER;
UPDATE runs SET compared_run_id = previous_run_id;

ALTER TABLE run_rules ADD COLUMN grading_digest VARCHAR;
ALTER TABLE finding_events ADD COLUMN raised_from VARCHAR;

ALTER TABLE module_versions ADD COLUMN unread_digest VARCHAR;
ALTER TABLE module_versions ADD COLUMN stale BOOLEAN DEFAULT FALSE;
ALTER TABLE module_versions ADD COLUMN uses STRUCT(repo_key VARCHAR, module_dir VARCHAR)[];
ALTER TABLE module_versions ADD COLUMN inputs_read VARCHAR[];
ALTER TABLE module_versions ADD COLUMN inputs_unread VARCHAR[];

-- The last run's published tables say who called whom, in case a caller breaks tonight.
CREATE TABLE IF NOT EXISTS module_calls (
    repo VARCHAR, module_dir VARCHAR, source VARCHAR, target_repo VARCHAR, target_dir VARCHAR
);
CREATE TABLE IF NOT EXISTS environments (repo VARCHAR, root VARCHAR, module_dir VARCHAR);

UPDATE module_versions SET uses = callers.uses, inputs_read = callers.sources
FROM (
    WITH repo_keys AS (
        SELECT repo, repo_key FROM run_repos
        WHERE run_id = (SELECT max(runs.run_id) FROM runs WHERE NOT runs.backdated)
    ),

    links AS (
        SELECT repo, module_dir, source, target_repo, target_dir FROM module_calls
        UNION ALL
        SELECT repo, root, NULL, repo AS target_repo, module_dir FROM environments
        WHERE root <> module_dir
    )

    SELECT
        own.repo_key,
        links.module_dir,
        list({ 'repo_key': other.repo_key, 'module_dir': links.target_dir }) AS uses,
        list(split_part(links.source, '?', 1)) FILTER (WHERE links.source NOT LIKE '.%') AS sources
    FROM links
    INNER JOIN repo_keys AS own ON links.repo = own.repo
    INNER JOIN repo_keys AS other ON links.target_repo = other.repo
    GROUP BY ALL
) AS callers
WHERE module_versions.repo_key = callers.repo_key AND module_versions.module_dir = callers.module_dir;
