-- One row per file, and per root folder with a slash after it, that lies under examples or tests.
WITH paths AS (
    SELECT path FROM files
    UNION
    SELECT origin_path FROM origin_facts
    UNION
    SELECT origin_path FROM inherited_facts
    UNION
    SELECT root || '/' FROM environments
)

SELECT DISTINCT paths.path
FROM paths
INNER JOIN config_low_priority_paths AS low ON fits_glob(paths.path, low.path)
