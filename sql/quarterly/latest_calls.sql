-- One row: the module calls of the latest live run, since history does not count them.
SELECT
    (SELECT arg_max(runs.as_of, runs.run_id) FROM runs WHERE NOT runs.backdated) AS as_of,
    coalesce(sum(calls), 0) AS calls,
    coalesce(sum(calls_unfollowed), 0) AS unfollowed,
    coalesce(sum(calls_partly_followed), 0) AS partly_followed
FROM coverage
