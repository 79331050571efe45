-- One row per repetition whose list is an output of another state, where one audited module has that
-- state's backend, with where that module writes the output.
SELECT
    edited.repetition_id,
    min(concat(outputs.address, ' (', outputs.path, ':', outputs.line, ' in ' || nullif(outputs.repo, edited.repo), ')'))
        AS described
FROM edited_collections AS edited
INNER JOIN state_place_facts AS reader
    ON edited.repo = reader.repo AND edited.path = reader.path AND starts_with(edited.name, reader.address || '.')
INNER JOIN state_place_facts AS writer ON reader.place = writer.place AND writer.address IS NULL
INNER JOIN block_facts AS outputs
    ON writer.repo = outputs.repo AND writer.module_dir = outputs.module_dir
        AND outputs.address = 'output.' || regexp_extract(edited.name, '^data\.[\w-]+\.[\w-]+\.(?:outputs\.)?([\w-]+)', 1)
GROUP BY edited.repetition_id
HAVING count(*) = 1
