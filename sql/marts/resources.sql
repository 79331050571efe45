-- One row per resource block.
-- repo: The repository.
-- path: The block's file, relative to the repository.
-- line: The block's first line.
-- address: The block's address in its module.
-- type: The resource type.
-- name: The block's name.
-- provider: The provider's local name, without any alias.
-- module_dir: The module's folder, or . at the top.
SELECT
    repo,
    path,
    line,
    address,
    type,
    name,
    provider,
    module_dir
FROM block_facts
WHERE kind = 'resource'
ORDER BY repo, path, line, address
