-- One row: the latest live run, which index.html and the reports beside it describe.
SELECT
    run_id,
    as_of
FROM runs
WHERE NOT backdated
ORDER BY run_id DESC
LIMIT 1
