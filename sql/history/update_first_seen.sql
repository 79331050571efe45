-- The one way in which a backdated run touches the current tables.
UPDATE findings SET first_seen = first_sightings.first_seen
FROM first_sightings
WHERE findings.fingerprint = first_sightings.fingerprint;
