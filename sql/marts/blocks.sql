-- One row per top-level block, and per local value.
-- repo: The repository.
-- module_dir: The module's folder, or . at the top.
-- path: The block's file, relative to the repository.
-- line: The block's first line.
-- end_line: The block's last line.
-- address: The block's address in its module, such as aws_subnet.public, var.x or local.x.
-- kind: resource, data, module, variable, local, output, provider, moved, import, ...
-- type: The resource or data source type.
-- name: The block's last label.
-- arguments: The names of its arguments and nested blocks, meta-arguments aside. Never the values.
SELECT
    repo,
    module_dir,
    path,
    line,
    end_line,
    address,
    kind,
    type,
    name,
    words(arguments) AS arguments
FROM block_facts
ORDER BY repo, path, line, address
