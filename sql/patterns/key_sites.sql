-- One row per repetition that the key rules judge, at the place where a finding on it belongs. For
-- a block in a third-party module that is the call, once for each input that keeps it from planning.
WITH on_calls AS (
    SELECT DISTINCT * EXCLUDE (repo) FROM call_key_facts
)

SELECT
    repetition_id,
    repo,
    module_dir,
    path,
    line,
    address,
    construct,
    expression,
    max_instances
FROM repetition_facts
UNION ALL BY NAME
SELECT
    on_calls.repetition_id,
    calls.repo,
    calls.module_dir,
    calls.path,
    calls.line,
    calls.address,
    on_calls.construct,
    on_calls.input,
    concat(
        'The module uses the input ', on_calls.input, ' in the ', on_calls.construct, ' of ', on_calls.block, '. '
    ) AS introduction
FROM on_calls
INNER JOIN call_sites AS calls
    ON on_calls.call_repo = calls.repo AND on_calls.module_dir = calls.module_dir AND on_calls.address = calls.address
