-- Numbers this run and puts it in the timeline.

-- A live run is the latest, whatever the clock says. Put earlier, it would change later runs' events.
UPDATE this_run SET as_of = greatest(as_of, (SELECT max(runs.as_of) FROM runs))
WHERE NOT backdated;

-- Modelling the same facts again on the same day redoes their run. A second run would turn every
-- new finding into an open one, and lose what changed since the night before.
UPDATE this_run SET run_id = coalesce(
    (
        SELECT max(runs.run_id) FROM runs
        WHERE runs.ingest_id = this_run.ingest_id AND runs.as_of = this_run.as_of
    ),
    (SELECT coalesce(max(runs.run_id), 0) + 1 FROM runs)
);
SET VARIABLE run = (SELECT run_id FROM this_run);

DELETE FROM runs WHERE run_id = getvariable('run');
DELETE FROM run_repos WHERE run_id = getvariable('run');
DELETE FROM run_patterns WHERE run_id = getvariable('run');
DELETE FROM run_rules WHERE run_id = getvariable('run');
DELETE FROM run_module_versions WHERE run_id = getvariable('run');
DELETE FROM run_finding_versions WHERE run_id = getvariable('run');

INSERT INTO runs BY NAME
SELECT
    * EXCLUDE (accepts_unread),
    backdated AS reported,
    year(as_of) || 'Q' || quarter(as_of) AS quarter,
    -- Plain folders have no commits to search.
    (SELECT any_value(getvariable('history_since')) FROM repos WHERE repos.commit_sha IS NOT NULL)
        AS history_since
FROM this_run;

UPDATE runs SET
    sequence = timeline.sequence,
    previous_run_id = timeline.previous_run_id,
    compared_run_id = timeline.compared_run_id
FROM (
    SELECT
        run_id,
        row_number() OVER (ORDER BY as_of, run_id) AS sequence,
        lag(run_id) OVER (ORDER BY as_of, run_id) AS previous_run_id,
        lag(if(reported, run_id, NULL) IGNORE NULLS) OVER (ORDER BY as_of, run_id) AS compared_run_id
    FROM runs
) AS timeline
WHERE runs.run_id = timeline.run_id;
