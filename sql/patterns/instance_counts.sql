-- One row per count or for_each whose number of instances is known in every environment, with the
-- most that it has. Examples do not count, and some root must be applied.
SELECT
    facts.repetition_id,
    facts.repo,
    facts.module_dir,
    facts.address,
    max(sizes.most) AS most
FROM size_facts AS sizes
INNER JOIN repetition_facts AS facts ON sizes.repetition_id = facts.repetition_id
LEFT JOIN library_root_facts AS libraries ON sizes.repo = libraries.repo AND sizes.root = libraries.root
LEFT JOIN remotely_used_modules AS shared ON facts.repo = shared.repo AND facts.module_dir = shared.module_dir
WHERE shared.repo IS NULL AND sizes.root || '/' NOT IN (SELECT example_paths.path FROM example_paths)
    AND (sizes.repo, sizes.root) NOT IN (SELECT (module_tests.repo, module_tests.module_dir) FROM module_tests)
GROUP BY facts.repetition_id, facts.repo, facts.module_dir, facts.address
HAVING bool_and(sizes.most IS NOT NULL) AND bool_or(libraries.root IS NULL)
