-- One row per unmoved migration for which some new addresses are known, with the moved blocks and
-- the commands that would keep those instances. Environments that need the same share a section.
WITH by_environment AS (
    SELECT
        repo,
        commit_sha,
        module_dir,
        address,
        root,
        environment,
        count(*) AS moves,
        string_agg(moved_block, chr(10) ORDER BY step, moved_block) || chr(10) || chr(10)
        || string_agg(state_mv, chr(10) ORDER BY step, moved_block) AS recipe
    FROM missing_moves
    GROUP BY repo, commit_sha, module_dir, address, root, environment
),

sections AS (
    SELECT
        repo,
        commit_sha,
        module_dir,
        address,
        sum(moves) AS moves,
        '# Root module ' || root || ', environment '
        || string_agg(environment, ', ' ORDER BY environment) || chr(10) || recipe AS section
    FROM by_environment
    GROUP BY repo, commit_sha, module_dir, address, root, recipe
)

SELECT
    repo,
    commit_sha,
    module_dir,
    address,
    sum(moves) AS moves,
    string_agg(section, chr(10) || chr(10) ORDER BY section) AS recipes
FROM sections
GROUP BY repo, commit_sha, module_dir, address
