-- One row per place where a finding on a call can stand: a module block, or a Terragrunt unit.
SELECT
    repo,
    module_dir,
    address,
    path,
    line,
    unresolved_reason
FROM module_calls
UNION ALL
SELECT
    repo,
    containing_folder(path) AS module_dir,
    'terraform.source' AS address,
    path,
    1 AS line,
    NULL AS unresolved_reason
FROM files
WHERE '/' || path LIKE '%/terragrunt.hcl'
