-- One row per module whose Terraform cannot make moves, with what to add to advice that it cannot
-- follow, and the pattern that finds such advice.
WITH declined AS (
    -- An example holds nobody back.
    SELECT
        fixes.repo,
        fixes.module_dir,
        min(fixes.version_obstacle) AS obstacle
    FROM fix_statuses AS fixes
    WHERE fixes.outdated_path IS NOT NULL AND (
        fixes.outdated_path NOT IN (SELECT example_paths.path FROM example_paths)
        OR parse_dirpath(fixes.outdated_path) = fixes.module_dir
    )
    GROUP BY fixes.repo, fixes.module_dir
)

SELECT
    repo,
    module_dir,
    if(is_legacy, '\b(for_each|moved block|stable keys|toset|tostring|for expression|dynamic block)', '\ba moved block') AS unsupported,
    CASE
        WHEN is_legacy
            THEN ' This module has the syntax of Terraform 0.11. for_each needs 0.12.6, or 0.13 on a module call, and'
                || ' moved blocks need 1.1: upgrade first, or use terraform state mv.'
        WHEN versions IS NULL
            THEN ' ' || obstacle || ': if that file is in use, upgrade first, or use terraform state mv.'
        ELSE concat(
            ' The Terraform version in use', ' (' || versions || ', in ' || path || ')',
            ' cannot make these moves: upgrade first, or use terraform state mv',
            if(regexp_matches(versions, '^[~>= ]*(1\.0|0\.1[3-5])\b'), '.', ' if it has for_each.')
        )
    END AS upgrade
FROM old_terraform_facts
FULL JOIN declined USING (repo, module_dir)
