-- Scoring and tracking drop nothing that a rule found, but what it found in stale modules.
SELECT
    rule,
    repo,
    path,
    address
FROM configured_findings
ANTI JOIN findings USING (fingerprint)
ANTI JOIN withheld_findings USING (fingerprint)
