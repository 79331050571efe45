-- Every published table, view and column has a comment.
WITH published AS (
    SELECT table_name, comment FROM duckdb_tables()
    WHERE database_name = current_database() AND comment IS NOT NULL
    UNION ALL
    SELECT view_name, comment FROM duckdb_views()
    WHERE database_name = current_database() AND NOT internal
)

SELECT
    published.table_name,
    described.column_name
FROM published
INNER JOIN duckdb_columns() AS described ON published.table_name = described.table_name
WHERE
    described.database_name = current_database()
    AND (coalesce(described.comment, '') = '' OR coalesce(published.comment, '') = '')
