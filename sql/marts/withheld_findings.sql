-- One row per finding that appeared while something that it is derived from was unreadable. If it is
-- still there once that can be read, it is new then.
-- fingerprint: What it will have in findings.
-- rule: The rule that fired.
-- severity: Its severity, as far as can be told.
-- repo: The repository.
-- path: The block's file.
-- line: The block's first line.
-- address: The block's address in its module.
-- message: What will happen, as far as can be told.
SELECT
    fingerprint,
    rule,
    severity,
    repo,
    path,
    line,
    address,
    message
FROM configured_findings
SEMI JOIN doubtful_findings USING (fingerprint)
ANTI JOIN (
    SELECT carried.fingerprint FROM unchecked_findings AS carried WHERE NOT carried.excluded
) AS shown USING (fingerprint)
ORDER BY repo, path, line, fingerprint
