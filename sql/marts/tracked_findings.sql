-- One row per finding that history records for this run, with its owner and waiver: those found,
-- those carried over because their code could not be read, and those the config excludes. The last
-- are kept so that changing an exclusion is not taken for a change in the code.
WITH candidates AS (
    SELECT
        *,
        FALSE AS stale,
        FALSE AS excluded
    FROM scored_findings
    ANTI JOIN doubtful_findings USING (fingerprint)
    UNION ALL BY NAME
    SELECT
        *,
        FALSE AS stale
    FROM fingerprinted_findings
    ANTI JOIN doubtful_findings USING (fingerprint)
    WHERE excluded
    UNION ALL BY NAME
    SELECT
        unread.* EXCLUDE (version_id, digest, waived, repo, fix_status),
        repo_keys.repo,
        TRUE AS stale
    FROM unchecked_findings AS unread
    INNER JOIN repo_keys ON unread.repo_key = repo_keys.repo_key
),

code_owners AS (
    SELECT
        repo,
        path,
        string_agg(owner, ' ' ORDER BY owner) AS owner
    FROM file_owners
    GROUP BY repo, path
),

-- Each environment may have the list in a file of its own.
collection_files AS (
    SELECT fingerprint, collection_repo AS repo, collection_path AS path FROM candidates
    UNION
    SELECT candidates.fingerprint, impacts.collection_repo AS repo, impacts.collection_path AS path
    FROM candidates
    INNER JOIN impacts ON candidates.repetition_id = impacts.repetition_id
    WHERE candidates.collection IS NOT NULL
),

owned_files AS (
    SELECT repo, path FROM candidates
    UNION
    SELECT repo, path FROM collection_files
),

configured_owners AS (
    SELECT
        owned_files.repo,
        owned_files.path,
        arg_max(owners.owner, owners.ordinal) FILTER (WHERE owners.override) AS overriding,
        arg_max(owners.owner, owners.ordinal) AS fallback
    FROM owned_files
    INNER JOIN config_owners AS owners
        ON fits_glob(owned_files.repo, owners.repo) AND fits_glob(owned_files.path, owners.path)
    GROUP BY owned_files.repo, owned_files.path
),

path_owners AS (
    SELECT
        repo,
        path,
        coalesce(configured_owners.overriding, code_owners.owner) AS owner,
        configured_owners.fallback
    FROM configured_owners
    FULL JOIN code_owners USING (repo, path)
),

editors AS (
    SELECT
        collection_files.fingerprint,
        list_sort(list(DISTINCT coalesce(path_owners.owner, path_owners.fallback))) AS owners
    FROM collection_files
    INNER JOIN path_owners USING (repo, path)
    GROUP BY collection_files.fingerprint
),

matching_waivers AS (
    SELECT
        candidates.fingerprint,
        'config' AS source,
        waivers.reason,
        waivers.expires
    FROM candidates
    INNER JOIN config_waivers AS waivers ON entry_covers(waivers, candidates)
    UNION ALL
    SELECT
        candidates.fingerprint,
        'inline' AS source,
        coalesce(nullif(waivers.reason, ''), 'No reason given.') AS reason,
        waivers.expires::DATE AS expires
    FROM candidates
    INNER JOIN inline_waivers AS waivers ON comment_covers(waivers, candidates)
    UNION ALL
    -- A comment in code that could not be read is taken to be there still.
    SELECT
        fingerprint,
        waiver_source AS source,
        waiver_reason AS reason,
        waiver_expires AS expires
    FROM candidates
    WHERE stale AND waiver_source = 'inline'
),

longest_waivers AS (
    SELECT * FROM matching_waivers
    QUALIFY row_number() OVER (
        PARTITION BY fingerprint ORDER BY expires DESC NULLS FIRST, source, reason
    ) = 1
)

SELECT
    candidates.* EXCLUDE (owner, collection_owners, waiver_source, waiver_reason, waiver_expires),
    -- Only a stale finding comes with owners: its CODEOWNERS may not have been read either.
    coalesce(path_owners.owner, candidates.owner, path_owners.fallback) AS owner,
    coalesce(candidates.collection_owners, editors.owners) AS collection_owners,
    waivers.source AS waiver_source,
    waivers.reason AS waiver_reason,
    waivers.expires AS waiver_expires,
    waiver_holds(waivers.source, waivers.expires, this_run.as_of) AS waived
FROM candidates
CROSS JOIN this_run
LEFT JOIN path_owners ON candidates.repo = path_owners.repo AND candidates.path = path_owners.path
LEFT JOIN editors ON candidates.fingerprint = editors.fingerprint
LEFT JOIN longest_waivers AS waivers ON candidates.fingerprint = waivers.fingerprint
