"""Whether each drift finding's text, picture and impact tell of the same removal."""

import json

_DESCRIBED = """
    SELECT repo, address, message, findings.collection AS named, impacts.* EXCLUDE (repetition_id)
    FROM findings JOIN impacts USING (repetition_id)
    WHERE preference = 1 AND rule IN ('index-drift', 'positional-key', 'positional-value')
"""


def disagreements(audit):
    rows = audit.objects(_DESCRIBED)
    assert rows
    return [(row["repo"], row["address"], fault) for row in rows for fault in _faults(row)]


def _faults(row):
    message = row["message"]
    if row["status"] != "known":
        if "removing " + str(row["removed_element"]) in message or "needlessly" in message:
            yield "tells of a removal that is not known"
        return
    shifts = json.loads(row["shifts"])
    needless = {
        "replaces": row["replaced"] - row["keyed_replaced"],
        "updates": row["updated"] - row["keyed_updated"],
        "puts": row["undetermined"],
    }
    for verb, number in needless.items():
        if (f"{verb} {number} instance" in message) != (number > 0):
            yield f"the impact {verb} {number}"
    is_harmful = max(needless.values()) > 0
    if is_harmful != (f"removing {row['removed_element']}" in message):
        yield "another element is removed"
    # A list that only a state tells of has no name.
    if (
        is_harmful
        and row["collection"] not in (None, row["named"])
        and row["collection"] not in message
    ):
        yield "another collection is edited"
    if not is_harmful and any(shift.get("needless") for shift in shifts):
        yield "the picture shows harm, and the text none"
    if is_harmful and not shifts:
        yield "no picture"
    if any(shift["before"] == shift["after"] for shift in shifts):
        yield "the picture shows a value that does not change"
    replaces = any(shift.get("needless") and shift["action"] == "replace" for shift in shifts)
    if replaces and "updates each in place" in message:
        yield "the picture replaces what the text updates"
