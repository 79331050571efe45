-- One row per rule and source block: what is in the code now. Fixed ones are in finding_events.
-- rank: Place by score, from 1. Waived findings come after all others.
-- fingerprint: Identifies the finding across runs, file moves and repository renames.
-- rule: The rule that fired. `tfaudit explain RULE` describes it.
-- severity: critical, high, medium, low or info, after the config's overrides.
-- confidence: high, medium or low.
-- score: What it is ranked by: score_weight times the sum of the other score_ columns.
-- repo: The repository.
-- module_dir: The module's folder, or . at the top.
-- path: The block's file, relative to the repository.
-- line: The block's first line.
-- address: The block's address in its module.
-- message: What will happen.
-- advice: What to do.
-- expression: The expression at fault, as written.
-- owner: From CODEOWNERS or the config. Several are separated by spaces. Null if neither says.
-- status: new (it appeared in the code, or with its repository, since the run before), open, or
--   waived. A finding that appears because the rules changed starts as open.
-- first_seen: The day of the earliest run that held it.
-- stale: True if something that it is derived from could not be read, so it is as it was last seen.
-- low_priority: True under a path of examples or tests, which lowers score_weight.
-- waiver_source: Where its waiver is: config or inline. Null without one; still set once it lapses.
-- waiver_reason: The waiver's reason.
-- waiver_expires: The last day of the waiver. Null if it has no end.
-- repetition_id: The repetition at fault, in repetitions. Null if there is none, or if stale.
--   On a call to a third-party module it stands for the input, and is not in repetitions.
-- collection: The collection that someone edits to set it off. Null if there is none.
-- collection_repo: The collection's repository.
-- collection_path: The collection's file.
-- collection_line: The collection's line.
-- head_fingerprint: The finding that this one follows from. Null if it stands alone.
-- fix_status: What `tfaudit fix` can do: available, needs flag or declined. Null if it does not apply.
-- fix_note: More on fix_status.
-- score_severity: Points for the severity.
-- score_damage: Points for how many instances one edit would disturb.
-- score_data: Points for resources that hold data or a fixed address.
-- score_chain: Points for other blocks that follow this one.
-- score_production: Points for being in production.
-- score_history: Points for how often the collection is edited, and for its incidents.
-- score_weight: The factor for confidence and low-priority paths.
-- fix_reason: Why the fix is declined, as a code of docs/fix-reasons.md. Otherwise null.
-- raised_from: Its severity in the run before, if an edit has raised it since. Otherwise null.
-- collection_owners: The owner of each file in which the collection is edited. Null if there is none.
WITH news AS (
    -- A run that failed after publishing told nobody, so its events count with this one's.
    SELECT
        events.fingerprint,
        bool_or(events.event IN ('opened', 'reopened', 'repo_added')) AS appeared,
        arg_min(events.raised_from, runs.sequence) AS raised_from
    FROM finding_events AS events
    INNER JOIN runs ON events.run_id = runs.run_id
    INNER JOIN runs AS own ON own.run_id = (SELECT this_run.run_id FROM this_run) AND runs.sequence <= own.sequence
    WHERE runs.compared_run_id IS NOT DISTINCT FROM own.compared_run_id
    GROUP BY events.fingerprint
)

SELECT
    row_number() OVER (
        ORDER BY
            found.waived, found.score DESC, severity_order(found.severity) DESC,
            found.repo, found.path, found.line, found.rule, found.fingerprint
    )::INTEGER AS rank,
    found.fingerprint,
    found.rule,
    found.severity,
    found.confidence,
    found.score,
    found.repo,
    found.module_dir,
    found.path,
    found.line,
    found.address,
    found.message,
    found.advice,
    found.expression,
    found.owner,
    CASE
        WHEN found.waived THEN 'waived'
        WHEN news.appeared THEN 'new'
        ELSE 'open'
    END AS status,
    first_sightings.first_seen,
    found.stale,
    found.low_priority,
    found.waiver_source,
    found.waiver_reason,
    found.waiver_expires,
    found.repetition_id,
    found.collection,
    found.collection_repo,
    found.collection_path,
    found.collection_line,
    found.head_fingerprint,
    found.fix_status,
    found.fix_note,
    found.score_severity,
    found.score_damage,
    found.score_data,
    found.score_chain,
    found.score_production,
    found.score_history,
    found.score_weight,
    found.fix_reason,
    if(severity_order(news.raised_from) < severity_order(found.severity), news.raised_from, NULL)
        AS raised_from,
    found.collection_owners
FROM tracked_findings AS found
LEFT JOIN news ON found.fingerprint = news.fingerprint
LEFT JOIN first_sightings ON found.fingerprint = first_sightings.fingerprint
WHERE NOT found.excluded
ORDER BY rank
