-- One row per finding, with its group and its position in every report. A group is what one list
-- sets off, and a finding with no list is a group of its own. A block that follows another comes
-- right after it, whatever list it names.
WITH found AS (
    SELECT
        *,
        NOT waived AND severity <> 'info' AS counts,
        -- Findings that count come first, even where one that does not has a higher score.
        row_number() OVER (ORDER BY counts DESC, rank ASC) AS standing
    FROM reported_findings
),

chained AS (
    SELECT
        found.*,
        head.fingerprint AS follows,
        coalesce(head.fingerprint, found.fingerprint) AS chain
    FROM found
    -- A head that is waived frees its chain, and blocks that follow each other in a circle have none.
    LEFT JOIN found AS head
        ON found.head_fingerprint = head.fingerprint
            AND head.head_fingerprint IS NULL
            AND (head.counts OR NOT found.counts)
),

placed AS (
    SELECT
        chained.*,
        min(chained.standing) OVER (PARTITION BY chained.chain) AS chain_standing,
        min(chained.standing) OVER (
            PARTITION BY
                head.collection_repo, head.collection_path, head.collection_line,
                coalesce(head.collection, head.fingerprint)
        ) AS group_standing
    FROM chained
    INNER JOIN found AS head ON chained.chain = head.fingerprint
)

SELECT
    * EXCLUDE (standing, chain, chain_standing, group_standing),
    dense_rank() OVER (ORDER BY group_standing) AS group_rank,
    row_number() OVER (ORDER BY group_standing, chain_standing, follows IS NOT NULL, standing) AS position
FROM placed
