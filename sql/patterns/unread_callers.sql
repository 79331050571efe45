-- One row per repetition that rests on a variable which a file that does not parse may set in a call.
-- A removal in one of the roots that the file calls is planned with defaults that may not be in use.
WITH variables AS (
    SELECT repetition_id, repo, path, regexp_extract(name, '^var\.[\w-]+') AS name FROM ranked_collections
    UNION
    SELECT
        facts.repetition_id,
        facts.repo,
        blocks.path,
        blocks.address AS name
    FROM repetition_facts AS facts
    INNER JOIN block_facts AS blocks ON facts.repo = blocks.repo AND facts.module_dir = blocks.module_dir
    WHERE blocks.kind = 'variable' AND list_contains(regexp_extract_all(facts.expression, 'var\.[\w-]+'), blocks.address)
)

SELECT
    facts.repetition_id,
    min(callers.path) || ' could not be read, and may call this module with other inputs' AS described,
    list(DISTINCT callers.called) AS roots
FROM variables
INNER JOIN repetition_facts AS facts ON variables.repetition_id = facts.repetition_id AND variables.repo = facts.repo
INNER JOIN block_facts AS declared
    ON variables.repo = declared.repo AND variables.path = declared.path AND variables.name = declared.address
INNER JOIN unread_caller_facts AS callers
    ON facts.repo = callers.repo AND facts.module_dir = callers.module_dir AND declared.module_dir = callers.called
GROUP BY facts.repetition_id
