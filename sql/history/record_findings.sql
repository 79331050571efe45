-- Records this run's findings. One that has not changed costs a row of two numbers and two flags.

CREATE TABLE finding_states AS
WITH states AS (
    SELECT
        fingerprint, rule, severity, confidence, score, repo, repo_key, module_dir, path, line,
        address, message, advice, expression, owner,
        collection, collection_repo, collection_path, collection_line,
        waiver_source, waiver_reason, waiver_expires,
        score_severity, score_damage, score_data, score_chain, score_production, score_history,
        score_weight, low_priority, excluded, head_fingerprint, fix_status, collection_owners
    FROM tracked_findings
)

SELECT
    *,
    left(sha256(to_json(states)::VARCHAR), 16) AS digest
FROM states;

INSERT INTO finding_versions BY NAME
SELECT
    *,
    (SELECT coalesce(max(known.version_id), 0) FROM finding_versions AS known)
    + row_number() OVER (ORDER BY repo, path, line, fingerprint) AS version_id
FROM finding_states
ANTI JOIN finding_versions USING (fingerprint, digest)
ORDER BY version_id;

INSERT INTO run_finding_versions BY NAME
SELECT
    getvariable('run') AS run_id,
    finding_versions.version_id,
    tracked_findings.waived,
    tracked_findings.stale
FROM finding_states
INNER JOIN finding_versions USING (fingerprint, digest)
INNER JOIN tracked_findings USING (fingerprint)
ORDER BY finding_versions.version_id;
