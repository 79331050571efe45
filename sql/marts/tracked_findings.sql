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
        unread.* EXCLUDE (version_id, digest, waived, repo),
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

fallback_owners AS (
    SELECT
        candidates.fingerprint,
        arg_max(owners.owner, owners.ordinal) AS owner
    FROM candidates
    INNER JOIN config_owners AS owners
        ON fits_glob(candidates.repo, owners.repo) AND fits_glob(candidates.path, owners.path)
    GROUP BY candidates.fingerprint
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
    candidates.* EXCLUDE (owner, waiver_source, waiver_reason, waiver_expires),
    coalesce(code_owners.owner, candidates.owner, fallback_owners.owner) AS owner,
    waivers.source AS waiver_source,
    waivers.reason AS waiver_reason,
    waivers.expires AS waiver_expires,
    waiver_holds(waivers.source, waivers.expires, this_run.as_of) AS waived
FROM candidates
CROSS JOIN this_run
LEFT JOIN code_owners ON candidates.repo = code_owners.repo AND candidates.path = code_owners.path
LEFT JOIN fallback_owners ON candidates.fingerprint = fallback_owners.fingerprint
LEFT JOIN longest_waivers AS waivers ON candidates.fingerprint = waivers.fingerprint
