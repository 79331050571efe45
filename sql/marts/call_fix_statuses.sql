-- One row per list or input that a finding on a call is about: why `tfaudit fix` offers nothing.
WITH on_calls AS (
    SELECT repetition_id, is_keyed_by_caller FROM passed_lists
    UNION
    SELECT repetition_id, FALSE AS is_keyed_by_caller FROM call_key_facts
)

SELECT
    repetition_id,
    'declined' AS status,
    'third-party-module' AS reason,
    if(
        is_keyed_by_caller,
        'The instances that would move are in a third-party module. Change the keys and move them by hand.',
        'The block is in a third-party module, which tfaudit fix does not edit. Follow the advice for the call.'
    ) AS note
FROM on_calls
