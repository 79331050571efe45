-- One row per finding and module block that calls the finding's module, from any repository.
-- fingerprint: The finding, in findings.
-- repo: The caller's repository.
-- path: The caller's file.
-- line: The module block's first line.
-- address: The module block's address.
SELECT
    found.fingerprint,
    calls.repo,
    calls.path,
    calls.line,
    calls.address
FROM findings AS found
INNER JOIN module_calls AS calls
    ON found.repo = calls.target_repo AND found.module_dir = calls.target_dir
WHERE found.severity <> 'info'
ORDER BY found.fingerprint, calls.repo, calls.path, calls.line
