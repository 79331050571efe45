-- A failed row named ORGANISATION/* stands for a listing that failed when none was remembered, as
-- where only the warehouse is kept between runs. The repositories that the run before had under
-- that name were not dropped: they could not be read.
INSERT INTO repos BY NAME
SELECT
    earlier.repo,
    'failed' AS status,
    min(listings.error) AS error,
    min(listings.forge) AS forge
FROM run_repos AS earlier
INNER JOIN runs ON earlier.run_id = runs.previous_run_id AND runs.run_id = getvariable('run')
INNER JOIN repos AS listings
    ON listings.status = 'failed'
        AND ends_with(listings.repo, '/*')
        AND starts_with(lower(earlier.repo), lower(listings.repo[:-2]))
WHERE
    earlier.repo NOT IN (SELECT named.repo FROM repos AS named)
    AND earlier.repo NOT IN (SELECT renamed.former_name FROM repo_former_names AS renamed)
GROUP BY earlier.repo;
