-- One row per positional repetition, environment and collection: what the worst single removal would plan.
-- repetition_id: The repetition, in repetitions; or a list passed to a third-party module, in findings.
-- root_repo: The root module's repository, which may call the repetition's from outside.
-- root: The root's folder; null where the block has no instances under any root.
-- environment: The root's environment; null where root is.
-- status: known, or unknown with the collection and counts null.
-- unknown_reason: Why the impact is not known.
-- collection: The collection that the element is removed from, along with any parallel lists.
-- collection_repo: The collection's repository.
-- collection_path: The collection's file.
-- collection_line: The collection's line.
-- elements: How many elements the collection has.
-- removed_element: The element whose removal costs most, by the name that would be its key, or by
--   position, as in 'element 0'.
-- updated: Resource instances updated in place, chained ones included.
-- replaced: Resource instances replaced, or destroyed and created again under another key.
-- destroyed: Resource instances destroyed and not created again.
-- undetermined: Resource instances whose action cannot be told, and that stable keys would at most
--   update. An instance of a module that is not followed counts as one.
-- keyed_updated: What updated would be with stable keys.
-- keyed_replaced: What replaced would be with stable keys.
-- keyed_destroyed: What destroyed would be with stable keys.
-- replaced_types: The types of the needlessly replaced instances, separated by spaces.
-- append_shifts: Whether even adding an element at the end can shift others; null if not known.
-- shifts: The block's first 12 changed addresses, as a JSON array of address, before, after,
--   action, argument and needless. With an argument, before and after are its values, not elements.
-- updated_types: The types of the needlessly updated instances, separated by spaces.
-- parallel_collections: The lists that lose the same position, separated by commas.
-- preference: 1 for the impact that the repetition's finding describes.
-- from_state: Whether it rests on the real instances in the environment's state, and not on source alone.
SELECT
    repetition_id,
    repo AS root_repo,
    root,
    environment,
    if(unknown_reason IS NULL, 'known', 'unknown') AS status,
    unknown_reason,
    collection,
    collection_repo,
    collection_path,
    collection_line,
    elements,
    removed_element,
    updated,
    replaced,
    destroyed,
    undetermined,
    keyed_updated,
    keyed_replaced,
    -- Keys change which instances go, but not how many.
    destroyed AS keyed_destroyed,
    replaced_types,
    append_shifts,
    shifts,
    updated_types,
    parallel_collections,
    preference::INTEGER AS preference,
    (repo, repetition_id, root, environment) IN (SELECT * FROM state_impacts) IS TRUE AS from_state
FROM ranked_impacts
ORDER BY ALL
