-- One row per decision and finding that waits for it.
WITH waiting AS (
    SELECT
        found.*,
        unnest([
            if(found.counts AND found.owner IS NULL, 'owners', NULL),
            CASE
                WHEN NOT found.counts THEN NULL
                WHEN found.fix_status = 'available' THEN 'merge'
                WHEN found.fix_status = 'needs flag' THEN 'confirm'
                WHEN found.severity IN ('critical', 'high') AND NOT found.stale THEN 'schedule'
            END,
            CASE
                WHEN NOT found.waived OR found.severity = 'info' THEN NULL
                WHEN found.waiver_expires IS NULL THEN 'endless waivers'
                -- A board meets again before the next quarter is over.
                WHEN found.waiver_expires < date_trunc('quarter', reported_run.as_of) + INTERVAL 6 MONTH
                    THEN 'lapsing waivers'
            END
        ]) AS kind
    FROM grouped_findings AS found
    CROSS JOIN reported_run
)

SELECT * FROM waiting
WHERE kind IS NOT NULL
ORDER BY kind, position
