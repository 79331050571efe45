-- What a warehouse of format 2 lacks besides history, so that it can be read before the next run.

ALTER TABLE findings ADD COLUMN collection_owners VARCHAR[];

UPDATE findings SET collection_owners = [owned.owner]
FROM (
    SELECT
        repo,
        path,
        string_agg(owner, ' ' ORDER BY owner) AS owner
    FROM file_owners
    GROUP BY repo, path
) AS owned
WHERE findings.collection_repo = owned.repo AND findings.collection_path = owned.path;

CREATE TABLE version_requirements (
    repo VARCHAR, module_dir VARCHAR, name VARCHAR, source VARCHAR, version_constraint VARCHAR,
    locked_version VARCHAR, path VARCHAR, line INTEGER
);

CREATE TABLE states (
    repo VARCHAR, root VARCHAR, environment VARCHAR, workspace VARCHAR, backend VARCHAR,
    path VARCHAR, status VARCHAR, reason VARCHAR, instances INTEGER
);

ALTER TABLE impacts ADD COLUMN from_state BOOLEAN DEFAULT FALSE;
ALTER TABLE impacts ADD COLUMN updated_types VARCHAR;
ALTER TABLE impacts ADD COLUMN parallel_collections VARCHAR;
ALTER TABLE impacts ADD COLUMN preference INTEGER;
