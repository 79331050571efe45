-- One row per repository of the run that is reported.
SELECT * FROM run_repos
SEMI JOIN reported_run USING (run_id)
