-- One row per module whose Terraform cannot make moves, with what to add to advice that needs them.
WITH declined AS (
    SELECT DISTINCT
        repo,
        module_dir
    FROM fix_statuses
    WHERE reason = 'terraform-version'
)

SELECT
    repo,
    module_dir,
    concat(
        ' The Terraform version in use', ' (' || versions || ', in ' || path || ')',
        ' cannot make these moves: upgrade first, or use terraform state mv',
        if(regexp_matches(versions, '^[~>= ]*(1\.0|0\.1[3-5])\b'), '.', ' if it has for_each.')
    ) AS upgrade
FROM old_terraform_facts
FULL JOIN declined USING (repo, module_dir)
