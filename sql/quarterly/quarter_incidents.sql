-- One row per incident that the quarter's runs found: its own first, and the largest first.
SELECT * FROM incidents_found
WHERE quarters_ago = 0
ORDER BY is_earlier ASC, instances_affected DESC NULLS LAST, day DESC, repo, commit_sha, module_dir, address, kind
