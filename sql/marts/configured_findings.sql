-- One row per finding that the config does not exclude, at the severity the config gives it.
SELECT
    found.* EXCLUDE (excluded, severity),
    coalesce(overrides.severity, found.severity) AS severity,
    EXISTS ( -- noqa: CP03,LT01,LT06
        SELECT 1 FROM config_low_priority_paths AS low
        WHERE fits_glob(found.path, low.path)
    ) AS low_priority
FROM fingerprinted_findings AS found
LEFT JOIN config_severities AS overrides ON found.rule = overrides.rule
WHERE NOT found.excluded
