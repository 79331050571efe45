-- One row per list that is written in an argument of a resource or data source, and so has no name.
SELECT DISTINCT
    name,
    regexp_extract(name, '^((?:data\.)?[a-z0-9]+_[\w-]+\.[\w-]+)\.', 1) AS address,
    'the list written in ' || name[length(address) + 2:] || ' of ' || address AS elsewhere,
    'the list written in its ' || name[length(address) + 2:] AS within
FROM origin_facts
WHERE kind = 'literal' AND address <> ''
