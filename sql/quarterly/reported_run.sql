-- One row: the last run of the quarter, which the models in ../reporting then describe.
SELECT
    closing_run_id AS run_id,
    closing_day AS as_of
FROM periods
WHERE quarters_ago = 0
