-- One row per library that nothing calls, though applied roots of its repository use the modules beside it.
-- One that is published, offered to other repositories or named in an unread file may have callers out of sight.
WITH uses AS (
    SELECT repo, module_dir AS root, target_repo, target_dir FROM module_calls
    UNION ALL
    SELECT repo, root, target_repo, target_dir FROM unit_sources
    UNION ALL
    SELECT repo, root, repo AS target_repo, module_dir AS target_dir FROM environments
    WHERE root <> module_dir
),

applied AS (
    SELECT repo, root FROM environments
    WHERE root || '/' NOT IN (SELECT example_paths.path FROM example_paths)
    EXCEPT
    SELECT repo, root FROM library_root_facts
    EXCEPT
    SELECT repo, module_dir FROM module_tests
),

shelves AS (
    SELECT DISTINCT
        uses.repo,
        parse_dirpath(uses.target_dir) AS folder
    FROM uses
    INNER JOIN applied ON uses.repo = applied.repo AND uses.root = applied.root
    -- A caller that lies among them may be one more module, which configures its own provider.
    WHERE uses.target_repo = uses.repo AND (uses.root = '.' OR parse_dirpath(uses.root) <> parse_dirpath(uses.target_dir))
)

SELECT
    libraries.repo,
    libraries.root
FROM library_root_facts AS libraries
INNER JOIN shelves ON libraries.repo = shelves.repo AND parse_dirpath(libraries.root) = shelves.folder
WHERE NOT libraries.is_offered
    AND libraries.repo NOT IN (
        SELECT tops.repo FROM library_root_facts AS tops
        WHERE tops.root = '.'
    )
EXCEPT
SELECT target_repo, target_dir FROM uses
EXCEPT
SELECT repo, called FROM unread_caller_facts
