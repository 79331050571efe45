-- One row per environment of a root module, and per state that has none. Empty without --states.
-- repo: The root module's repository; null for a state with no root.
-- root: The folder that Terraform or Terragrunt is run in.
-- environment: The environment, which may be a workspace that only its state shows.
-- workspace: The workspace that the state belongs to.
-- backend: The backend's type.
-- path: The state's file, within the folder of states.
-- status: matched, no state, ambiguous, unreadable, no backend, or no root.
-- reason: Why it is not matched.
-- instances: How many instances of managed resources the state has.
SELECT * FROM state_facts
UNION ALL BY NAME
SELECT
    path,
    'no root' AS status,
    'the backend of no audited root module names it' AS reason
FROM state_file_facts
WHERE NOT is_claimed
ORDER BY repo NULLS LAST, root, environment, path
