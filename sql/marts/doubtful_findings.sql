-- One row per finding that a rule made in a stale module. It may be wrong, or there only because
-- something could not be read, so it changes nothing.
SELECT found.fingerprint
FROM fingerprinted_findings AS found
SEMI JOIN stale_modules USING (repo, module_dir)
