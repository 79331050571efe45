-- One row per warning about a waiver that does not do what it seems to. A waiver is not called
-- idle where something that could not be read may hide its finding.
WITH unread_folders AS (
    SELECT DISTINCT
        repo,
        containing_folder(path) AS module_dir
    FROM files
    WHERE status = 'failed'
),

unread_paths AS (
    SELECT
        files.repo,
        files.path
    FROM files
    INNER JOIN unread_folders
        ON files.repo = unread_folders.repo
            AND containing_folder(files.path) = unread_folders.module_dir
),

comments AS (
    SELECT
        waivers.*,
        concat(waivers.repo, '/', waivers.path, ':', waivers.line) AS place,
        waivers.rule IN (SELECT known.rule FROM rule_digests AS known) AS is_rule,
        EXISTS (
            SELECT found.fingerprint FROM tracked_findings AS found
            WHERE comment_covers(waivers, found)
        ) OR EXISTS (
            SELECT 1 FROM unread_paths AS unread
            WHERE unread.repo = waivers.repo AND unread.path = waivers.path
        ) AS may_match,
        coalesce(symlinks.target, waivers.path) AS written_in
    FROM inline_waivers AS waivers
    LEFT JOIN symlinks ON waivers.repo = symlinks.repo AND waivers.path = symlinks.path
    WHERE NOT EXISTS (
        SELECT 1 FROM config_exclusions AS excluded
        WHERE fits_glob(waivers.repo, excluded.repo) AND fits_glob(waivers.path, excluded.path)
    )
),

-- A file that is linked into several modules needs a finding in only one of them.
idle_comments AS (
    SELECT * FROM comments
    QUALIFY NOT bool_or(may_match) OVER (PARTITION BY repo, written_in, line, rule) OR NOT is_rule
),

idle_entries AS (
    SELECT waivers.*
    FROM config_waivers AS waivers
    CROSS JOIN this_run
    WHERE
        NOT this_run.backdated
        AND NOT EXISTS (
            SELECT found.fingerprint FROM tracked_findings AS found
            WHERE entry_covers(waivers, found)
        )
        AND NOT EXISTS (
            -- A listing that failed stands in for its repositories as OWNER/*.
            SELECT 1 FROM repos
            WHERE
                repos.status = 'failed'
                AND (fits_glob(repos.repo, waivers.repo) OR fits_glob(waivers.repo, repos.repo))
        )
        AND NOT EXISTS (
            SELECT 1 FROM unread_paths AS unread
            WHERE fits_glob(unread.repo, waivers.repo) AND fits_glob(unread.path, waivers.path)
        )
)

SELECT concat(place, ': the waiver ', doubt) AS warning
FROM comments
WHERE doubt IS NOT NULL
UNION
SELECT
    concat(
        place, ': ',
        CASE
            WHEN rule = '' THEN 'the waiver names no rule'
            WHEN NOT is_rule THEN concat('no rule ', rule, ' to ignore, so the waiver does nothing')
            WHEN address IS NULL THEN 'the waiver matches nothing: it is not in or above a block'
            ELSE concat('the waiver matches nothing: ', address, ' has no ', rule, ' finding')
        END
    ) AS warning
FROM idle_comments
UNION
SELECT
    concat(
        'config: waivers[', ordinal, ']: the waiver matches nothing: no finding has ',
        concat_ws(
            ', ',
            'rule ' || nullif(rule, '*'),
            'repo ' || nullif(repo, '*'),
            'path ' || nullif(path, '*'),
            'address ' || nullif(address, '*'),
            'fingerprint ' || fingerprint,
            if(concat(rule, repo, path, address, fingerprint) = '****', 'any rule', NULL)
        )
    ) AS warning
FROM idle_entries
