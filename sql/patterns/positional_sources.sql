-- One row per source from which a repetition takes its identity by position. That is a collection
-- someone can edit, or the instances of a block that is positional itself.
SELECT * FROM repetition_sources
WHERE position_decides = 'identity' AND can_shift
