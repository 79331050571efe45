-- One row per module call that was not followed, in the audited code or within a remote module.
-- repo: The calling repository.
-- path: The file of the audited module block.
-- line: That block's first line.
-- address: That block's address in its module.
-- inner_address: The call that was not followed, if it is within the module that the block calls.
-- package: The source that was not followed, without subfolder or query. Null if it is not known.
-- reason: Why it was not followed.
SELECT
    repo,
    path,
    line,
    address,
    NULL::VARCHAR AS inner_address,
    coalesce(package, source) AS package,
    unresolved_reason AS reason
FROM module_calls
WHERE unresolved_reason IS NOT NULL
UNION ALL
SELECT
    calls.repo,
    calls.path,
    calls.line,
    calls.address,
    gaps.inner_address,
    gaps.package,
    gaps.reason
FROM inner_call_gaps AS gaps
INNER JOIN module_calls AS calls
    ON gaps.repo = calls.repo AND gaps.module_dir = calls.module_dir AND gaps.address = calls.address
ORDER BY ALL
