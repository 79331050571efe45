-- One row per block that a state has otherwise than the source, so that moves made from the source
-- would be wrong there.
SELECT
    block_repo AS repo,
    module_dir,
    address,
    concat(
        'The state of ', min(concat_ws(' ', state_mismatches.repo, nullif(root, '.'), nullif(environment, 'default'))),
        ' does not match the source here. Apply or move what is pending first.'
    ) AS note
FROM state_mismatches
GROUP BY block_repo, module_dir, address
