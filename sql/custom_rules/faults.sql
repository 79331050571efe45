-- What is wrong with the rows of a user's rule, in words.
WITH judged AS (
    SELECT
        CASE
            WHEN repo IS NULL THEN 'repo is null'
            WHEN path IS NULL THEN 'path is null'
            WHEN line IS NULL THEN 'line is null'
            WHEN address IS NULL THEN 'address is null'
            WHEN coalesce(message, '') = '' THEN 'message is null or empty for ' || address
            WHEN repo NOT IN (SELECT repos.repo FROM repos)
                THEN 'repo is ' || repo || ', which is not in repos'
            WHEN severity_order(severity) IS NULL
                THEN 'severity is ' || severity || ', not critical, high, medium, low or info'
            WHEN confidence NOT IN ('high', 'medium', 'low')
                THEN 'confidence is ' || confidence || ', not high, medium or low'
        END AS fault
    FROM custom_rows
)

SELECT DISTINCT fault FROM judged
WHERE fault IS NOT NULL
ORDER BY fault
