"""Plain words for readers who do not know Terraform."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import date
from itertools import groupby

from pipeline.report.quarterly.document import clipped
from pipeline.report.records import split_owners
from pipeline.report.wording import counted, listing

_ACRONYMS = re.compile(
    "acl|acm|api|aws|db|dns|ebs|ec[2rs]|e[fk]s|eip|iam|ip|kms|lb|nat|rds|s3|s[nq]s|sql|ssm|vp[cn]"
)

# For each rule, what to call it and what could happen.
_RULES = {
    "index-drift": (
        "Tracked by position",
        "Editing {list} would change or rebuild resources that nobody meant to touch.",
    ),
    "positional-key": (
        "Named after a position",
        "These are named after their place in {list}, so an edit would change or rebuild others.",
    ),
    "positional-value": (
        "Configured by position",
        "A setting is worked out from a place in {list}, so one edit would change it for others.",
    ),
    "pinned-index": (
        "Points at a position",
        "After {list} is edited, this would silently point at a different resource.",
    ),
    "external-order": (
        "Relies on an outside order",
        "If a provider returns a list in another order, this would be rebuilt with no edit at all.",
    ),
    "ordered-blocks": (
        "Rebuilt when reordered",
        "Changing the order of {list} would rebuild the whole resource.",
    ),
    "pending-shift": (
        "Already set off",
        "The next deployment would change or rebuild resources that nobody meant to touch.",
    ),
    "unknown-key": (
        "Cannot be planned",
        "What to build depends on something not yet built, so a fresh deployment would stop.",
    ),
    "impure-key": (
        "Names that never settle",
        "Names come from the clock or from chance, so deployments fail or rebuild every time.",
    ),
    "sensitive-key": (
        "Secret used as a name",
        "Terraform refuses to name resources after a secret, so a deployment would stop.",
    ),
    "invalid-repetition": (
        "Refused by Terraform",
        "Terraform rejects this code, so a deployment would stop.",
    ),
    "iterator-shadowing": (
        "One name with two meanings",
        "A nested setting could take its value from the wrong place.",
    ),
    "complex-condition": (
        "Hard-to-read switch",
        "It is hard to tell when this is built, which invites mistakes.",
    ),
    "copied-blocks": ("Copied by hand", "Near-identical copies can fall out of step."),
    "missing-id": (
        "Uses an ID that does not exist",
        "The code asks for an ID that this kind of resource lacks, so a deployment would stop.",
    ),
    "redundant-id": (
        "Waits needlessly for an ID",
        "The code waits for a value that it already has, which can stop a fresh deployment.",
    ),
    "import-id-format": (
        "Malformed import",
        "Bringing an existing resource under Terraform's control would fail.",
    ),
}

# What removes a risk where there is no ready fix. Other rules' faults are simply corrected.
_REMEDIES = {
    "index-drift": "track these by name, not by position",
    "positional-key": "name these after what they are, not after their position",
    "positional-value": "store the setting with each entry of the list",
    "pinned-index": "point at the resource by name",
    "external-order": "write down the values in use today",
    "ordered-blocks": "keep the list in the order that it has today",
    "pending-shift": "hold the next deployment until the resources are moved",
}

# For each pattern, what to call it and what it means.
PATTERNS = {
    "positional": ("Tracked by position", "Editing the list can disturb others"),
    "keyed": ("Tracked by name", "Each keeps its identity"),
    "toggle": ("On/off switch", "None or one; safe"),
    "pool": ("Pool", "Interchangeable copies; safe"),
    "collection": ("Repeated setting", "Inside one resource"),
    "unresolved": ("Not classified", "The audit could not tell"),
}

INCIDENTS = {
    "index_shift": "A list edit shifted other resources",
    "unmoved_migration": "Tracking changed with no record of the move",
}


def rule_label(rule: str) -> str:
    """Return a rule's name in plain words. An organisation's own rule goes by its name."""
    return _RULES[rule][0] if rule in _RULES else rule


def consequence(rule: str, collection: str | None) -> str:
    if rule not in _RULES:
        return "This breaks one of the organisation's own rules."
    name = re.fullmatch(r"(?:var|local|module)(?:\.([\w-]+))+", collection or "")
    the_list = f"the list “{short_name(name[1].replace('_', ' '))}”" if name else "a list"
    return _RULES[rule][1].format(list=the_list)


def remedy(rule: str) -> str:
    return _REMEDIES.get(rule, "correct the code, as the small print says")


def thing(address: str) -> str:
    """Return an address in plain words: AWS S3 bucket “logs” for aws_s3_bucket.logs."""
    kind, _, name = address.removeprefix("data.").partition(".")
    words = " ".join(w.upper() if _ACRONYMS.fullmatch(w) else w for w in kind.split("_"))
    return short_name(f"{words[:1].upper()}{words[1:]} “{name}”" if name else address)


def long_day(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def short_name(name: str) -> str:
    """Return a name cut short: the summary has one page, however long a team's name."""
    return clipped(name, 64)


def owner_name(owner: str | None) -> str:
    """Return an owner's name for print.

    CODEOWNERS can give a file a dozen joint owners, each with an @.
    """
    if not owner:
        return "No owner"
    first, *others = split_owners(owner)
    if others:
        return f"{short_name(first)} with {counted(len(others), 'other')}"
    return short_name(owner)


def verb(number: int, one: str, several: str) -> str:
    return one if number == 1 else several


def number_ranges(numbers: Iterable[int]) -> str:
    """Return numbers as ranges: "1 to 3 and 7" for 1, 2, 3 and 7."""
    parts = []
    for _, pairs in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in pairs]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return listing(parts)
