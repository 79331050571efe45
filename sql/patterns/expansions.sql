-- One row per outcome of evaluating a repetition. A caller in another repository may use another
-- version of a library, so its outcome counts only where the expression is the same as today's.
SELECT
    outcomes.* EXCLUDE (expression),
    sites.path
FROM expansion_facts AS outcomes
INNER JOIN key_sites AS sites ON outcomes.repetition_id = sites.repetition_id
WHERE coalesce(outcomes.expression = sites.expression, TRUE)
