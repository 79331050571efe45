-- One row per repetition and place that decides its elements.
-- repetition_id: The repetition, in repetitions; or a list passed to a third-party module, in findings.
-- name: What the collection is called where it is written, such as local.zones.
-- kind: literal (listed in Terraform or a variables file), file (in JSON, YAML or CSV), input (a
--   variable), outside (a data source, attribute or unseen module) or block (a block's instances).
-- repo: The collection's repository.
-- path: The collection's file.
-- line: The collection's line.
-- via: The named values on the way from the repetition back to it, joined by ' < '.
--   It ends in fallback for a default of try() or lookup().
-- preference: 1 for the place most likely to be edited.
SELECT
    repetition_id,
    name,
    kind,
    repo,
    path,
    line,
    via,
    preference::INTEGER AS preference
FROM ranked_collections
ORDER BY repetition_id, preference
