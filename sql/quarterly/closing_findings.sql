-- One row per finding, open or waived, that the last run of the quarter held.
SELECT
    versions.*,
    seen.waived,
    seen.stale,
    periods.last_day
FROM periods
INNER JOIN run_finding_versions AS seen ON periods.closing_run_id = seen.run_id
INNER JOIN finding_versions AS versions ON seen.version_id = versions.version_id
WHERE periods.quarters_ago = 0 AND NOT versions.excluded
