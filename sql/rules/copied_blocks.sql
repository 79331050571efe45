-- Three or more sibling blocks that differ only in a few literals, reported on the first.
-- Small blocks, and blocks that are mostly difference, gain nothing from for_each.
SELECT
    repo,
    module_dir,
    path,
    line,
    address,
    'info' AS severity,
    'medium' AS confidence,
    concat(
        'This block is repeated by hand in ', listing(words(others)), '. The ', copies,
        ' differ only in ', listing(words(differing_arguments)),
        ', so a change to the rest must be made in each.'
    ) AS message,
    'Use one block with for_each over a map of the differing values, and a moved block for each'
    || ' copy.' AS advice
FROM copy_facts
WHERE
    copies >= 3
    AND arguments >= 3
    AND differing_literals BETWEEN 1 AND 3
    AND 2 * len(words(differing_arguments)) <= arguments
