-- One row per count, for_each or dynamic block.
-- repetition_id: Identifies the repetition in this run. Treat it as opaque.
-- repo: The repository.
-- module_dir: The module's folder, or . at the top.
-- path: The block's file, relative to the repository.
-- line: The first line of the repeated block.
-- address: The block's address in its module; for a dynamic block, that of the block around it.
-- construct: count, for_each or dynamic.
-- pattern: toggle (none or one), pool (interchangeable instances), positional (identity comes from
--   a position), keyed (keys come from the elements), collection (a dynamic block over more than a
--   toggle) or unresolved.
-- expression: The count or for_each expression as written, cut at 2,000 characters.
-- unresolved_reason: Why the pattern could not be told.
-- block_kind: What is repeated, or holds the dynamic block: resource, data, module, import, ...
-- type: The resource or data source type.
-- label: A dynamic block's path within its block, such as rule.action.
SELECT
    repetition_id,
    repo,
    module_dir,
    path,
    line,
    address,
    construct,
    pattern,
    expression,
    unresolved_reason,
    block_kind,
    type,
    label
FROM classified_repetitions
ORDER BY repo, path, line, repetition_id
