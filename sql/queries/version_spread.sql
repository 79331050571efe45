-- The constraints and locked versions of Terraform and of each provider.
SELECT
    coalesce(source, name) AS requirement,
    version_constraint,
    locked_version,
    count(DISTINCT repo) AS repos,
    count(DISTINCT repo || ':' || module_dir) AS folders,
    min(repo || ' ' || path) AS example
FROM version_requirements
GROUP BY requirement, version_constraint, locked_version
ORDER BY requirement ASC, folders DESC, version_constraint ASC, locked_version ASC
