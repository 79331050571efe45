-- Decides which folders' findings this run is in no position to judge: those that are derived from
-- something that has become unreadable. What was unreadable all along changes nothing.

-- One row per folder and thing that it asks for. A folder's own files count only if they failed.
CREATE TABLE module_inputs AS
WITH earlier_states AS (
    SELECT
        earlier.repo,
        earlier.module_dir,
        earlier.name,
        regexp_extract(earlier.name, '^the state (of \w+|file) (.*)$', 1) AS how,
        regexp_extract(earlier.name, '^the state (of \w+|file) (.*)$', 2) AS subject
    FROM (SELECT repo, module_dir, unnest(inputs_read) AS name FROM earlier_modules) AS earlier
    SEMI JOIN environments ON earlier.repo = environments.repo AND earlier.module_dir = environments.root
    ANTI JOIN input_facts USING (repo, module_dir, name)
),

-- Nothing asks for a state that only its file made known, or for any in a run without states.
vanished_states AS (
    SELECT
        repo,
        module_dir,
        'state' AS kind,
        repo AS input_repo,
        name,
        if(EXISTS (FROM state_folders), 'its file is gone', 'this run was given no states') AS error,
        'loss' AS absence,
        FALSE AS is_listed
    FROM earlier_states
    WHERE CASE how
        WHEN 'file' THEN subject NOT IN (SELECT present.path FROM state_file_facts AS present)
        WHEN 'of environment' THEN NOT EXISTS (FROM state_folders)
        WHEN 'of dependency' THEN NOT EXISTS (FROM state_folders)
        WHEN 'of workspace'
            THEN (repo, module_dir, subject) NOT IN (SELECT known.repo, known.root, known.environment FROM state_facts AS known) -- noqa: RF01
    END
),

asked AS (
    SELECT * FROM input_facts
    UNION ALL BY NAME
    SELECT * FROM vanished_states
    UNION ALL BY NAME
    SELECT
        repo,
        containing_folder(path) AS module_dir,
        'file' AS kind,
        repo AS input_repo,
        path AS name,
        regexp_replace(error, '^line \d+: ', '') AS error,
        line,
        'fault' AS absence,
        FALSE AS is_listed,
        TRUE AS is_own
    FROM files
    WHERE status = 'failed'
),

allowed AS (
    SELECT repo, input_repo, name, error FROM input_facts
    WHERE absence = 'allowed'
)

SELECT
    repo,
    module_dir,
    kind,
    input_repo,
    name,
    if(input_repo = repo, name, input_repo || ':' || name) AS input,
    first(error ORDER BY error IS NULL, absence, error, line) AS error,
    first(line ORDER BY error IS NULL, absence, error, line) AS line,
    bool_or(error IS NOT NULL AND absence = 'fault') AS is_fault,
    bool_or(is_listed) AS is_listed,
    bool_or(is_own IS NOT NULL) AS is_own
FROM asked
WHERE
    absence = 'fault'
    OR is_listed
    OR NOT EXISTS (
        SELECT 1 FROM allowed
        WHERE
            (allowed.repo, allowed.input_repo, allowed.name, allowed.error)
            = (asked.repo, asked.input_repo, asked.name, asked.error)
    )
GROUP BY repo, module_dir, kind, input_repo, name;

-- One row per folder and thing that it has lost sight of. A failed repository has no input.
CREATE TABLE lost_inputs AS
WITH known_callees AS (
    SELECT links.target_repo AS repo, links.target_dir AS module_dir
    FROM module_links AS links
    SEMI JOIN earlier_modules USING (repo, module_dir)
    WHERE links.repo = links.target_repo
)

SELECT inputs.*
FROM module_inputs AS inputs
LEFT JOIN earlier_modules AS earlier
    ON inputs.repo = earlier.repo AND inputs.module_dir = earlier.module_dir
WHERE
    inputs.error IS NOT NULL
    AND NOT (SELECT this_run.accepts_unread FROM this_run)
    AND CASE
        -- Code may have moved into a new folder from the module that calls it.
        WHEN earlier.repo IS NULL
            THEN inputs.is_fault AND (inputs.repo, inputs.module_dir) IN (SELECT * FROM known_callees)
        -- Format 1 knew only whether a folder's own files were read.
        WHEN earlier.inputs_unread IS NULL
            THEN (inputs.is_own AND earlier.readable)
                OR list_contains(earlier.inputs_read, inputs.input)
                OR (inputs.repo, inputs.name) IN (SELECT emptied.repo, emptied.path FROM emptied_folders AS emptied) -- noqa: RF01
        ELSE
            NOT list_contains(earlier.inputs_unread, inputs.input)
            AND (inputs.is_fault OR list_contains(earlier.inputs_read, inputs.input))
    END
UNION ALL BY NAME
SELECT
    earlier.repo,
    earlier.module_dir
FROM earlier_modules AS earlier
INNER JOIN repos ON earlier.repo = repos.repo
WHERE repos.status = 'failed';

-- A module's outputs reach its callers, and their arguments reach every module that they call.
CREATE TABLE stale_modules AS
WITH RECURSIVE earlier_links AS (
    SELECT repo, module_dir, stale, unnest(uses) AS target FROM earlier_modules
),

-- What cannot be read does not say whom it calls, so its calls are taken to be there still.
links AS (
    SELECT * FROM module_links
    UNION
    SELECT
        earlier.repo,
        earlier.module_dir,
        repo_keys.repo AS target_repo,
        earlier.target.module_dir AS target_dir -- noqa: RF01
    FROM earlier_links AS earlier
    INNER JOIN repo_keys ON earlier.target.repo_key = repo_keys.repo_key -- noqa: RF01
    WHERE
        (earlier.repo, earlier.module_dir) IN (SELECT lost.repo, lost.module_dir FROM lost_inputs AS lost) -- noqa: RF01
        OR NOT EXISTS (
            SELECT 1 FROM modules
            WHERE modules.repo = earlier.repo AND modules.module_dir = earlier.module_dir
        )
),

-- A caller in another repository may use another version, and has its own row if that is unreadable.
callers AS (
    SELECT repo, module_dir FROM lost_inputs
    UNION
    SELECT links.repo, links.module_dir
    FROM callers
    INNER JOIN module_links AS links
        ON callers.repo = links.target_repo AND callers.module_dir = links.target_dir
    WHERE links.repo = links.target_repo
),

reached AS (
    SELECT repo, module_dir FROM callers
    UNION
    SELECT links.target_repo, links.target_dir
    FROM reached
    INNER JOIN links ON reached.repo = links.repo AND reached.module_dir = links.module_dir
)

-- A repository's first run has nothing to keep, and reports what it sees.
SELECT * FROM reached
WHERE repo IN (SELECT earlier.repo FROM earlier_modules AS earlier);

-- This run's rows of module_versions. A stale folder keeps what it was last derived from.
CREATE TABLE module_states AS
WITH inputs AS (
    SELECT
        inputs.repo,
        inputs.module_dir,
        bool_or(inputs.is_own) AS has_failed_file,
        list(inputs.input) FILTER (WHERE inputs.error IS NULL) AS inputs_read,
        list(inputs.input) FILTER (WHERE inputs.error IS NOT NULL AND lost.input IS NULL)
            AS inputs_unread
    FROM module_inputs AS inputs
    LEFT JOIN lost_inputs AS lost USING (repo, module_dir, input)
    GROUP BY inputs.repo, inputs.module_dir
),

uses AS (
    SELECT
        links.repo,
        links.module_dir,
        list({ 'repo_key': repo_keys.repo_key, 'module_dir': links.target_dir }) AS uses
    FROM module_links AS links
    INNER JOIN repo_keys ON links.target_repo = repo_keys.repo
    GROUP BY links.repo, links.module_dir
),

kept AS (
    SELECT * FROM earlier_modules
    SEMI JOIN stale_modules USING (repo, module_dir)
),

folders AS (
    SELECT repo, module_dir FROM modules
    UNION
    SELECT repo, module_dir FROM inputs
    UNION
    SELECT repo, module_dir FROM kept
)

SELECT
    repo_keys.repo_key,
    folders.module_dir,
    coalesce(modules.content_digest, '') AS content_digest,
    NOT coalesce(inputs.has_failed_file, FALSE) AS readable,
    modules.unread_digest,
    stale_modules.repo IS NOT NULL AS stale,
    sorted_union(uses.uses, kept.uses) AS uses,
    sorted_union(inputs.inputs_read, kept.inputs_read) AS inputs_read,
    sorted_union(inputs.inputs_unread, kept.inputs_unread) AS inputs_unread
FROM folders
INNER JOIN repo_keys ON folders.repo = repo_keys.repo
LEFT JOIN modules ON folders.repo = modules.repo AND folders.module_dir = modules.module_dir
LEFT JOIN inputs ON folders.repo = inputs.repo AND folders.module_dir = inputs.module_dir
LEFT JOIN uses ON folders.repo = uses.repo AND folders.module_dir = uses.module_dir
LEFT JOIN kept ON folders.repo = kept.repo AND folders.module_dir = kept.module_dir
LEFT JOIN stale_modules
    ON folders.repo = stale_modules.repo AND folders.module_dir = stale_modules.module_dir;
