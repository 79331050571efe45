-- Gives each data, variables or included file that could not be used a failed row in files.

CREATE TABLE unread_input_files AS
SELECT
    repo,
    name AS path,
    'failed' AS status,
    concat('line ' || line || ': ', error) AS error,
    line
FROM (
    SELECT * FROM module_inputs
    WHERE is_listed
    UNION ALL BY NAME
    SELECT * FROM lost_inputs
) AS inputs
WHERE
    kind = 'file' AND input_repo = repo AND inputs.error IS NOT NULL
    AND (repo, name) NOT IN (SELECT files.repo, files.path FROM files WHERE files.status = 'failed')
QUALIFY row_number() OVER (PARTITION BY repo, name ORDER BY is_fault DESC, inputs.error, line) = 1;

DELETE FROM files
WHERE (repo, path) IN (SELECT unread.repo, unread.path FROM unread_input_files AS unread); -- noqa: RF01

INSERT INTO files BY NAME
SELECT * FROM unread_input_files
ORDER BY repo, path;
