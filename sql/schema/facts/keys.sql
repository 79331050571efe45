-- One row per positional repetition that reads the elements of a list, with the best key that
-- analysis/identity/keys.py finds among the fields that it reads.
CREATE TABLE key_facts (
    repo VARCHAR,
    repetition_id VARCHAR,
    fields VARCHAR, -- a JSON list of those that make the key together; empty for the whole element
    argument VARCHAR, -- what the best of them feeds
    identifies BOOLEAN, -- that argument identifies or names the instance
    obstacle VARCHAR -- after_apply, sensitive, maybe_secret or maybe_after_apply, if it is no key
);
