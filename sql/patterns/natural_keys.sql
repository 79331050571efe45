-- One row per positional repetition that has a key to advise, or to advise against.
SELECT
    repetition_id,
    from_json(fields, '["VARCHAR"]') AS fields,
    argument,
    identifies,
    CASE obstacle
        WHEN 'after_apply' THEN 'is known only after apply'
        WHEN 'sensitive' THEN 'is sensitive'
        WHEN 'maybe_secret' THEN 'may be secret'
        WHEN 'maybe_after_apply' THEN 'may be known only after apply'
    END AS unusable_because
FROM key_facts
