-- Scoring and tracking drop nothing that a rule found.
SELECT
    rule,
    repo,
    path,
    address
FROM configured_findings
ANTI JOIN findings USING (fingerprint)
