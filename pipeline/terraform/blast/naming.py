"""What to call an element: what would be its instance key, or else its position."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pipeline.terraform.blast.sites import Entry, Listing
from pipeline.terraform.convert import to_string
from pipeline.terraform.plan.display import is_secret_name
from pipeline.terraform.values import Map, Sensitive, Value

MAX_NAME = 80

_NAME_FIELDS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in ("name", r"\w*name", "id|key|slug|email|domain|host|title", r"\w*cidr\w*")
]
_PLAIN = re.compile(r"[\w .:/@*+-]+")
_CREDENTIAL = re.compile(
    r":[^/@]*@|\b(?:AKIA|ASIA|AIza|gh[opsu]_|github_pat_|glpat-|xox\w-|sk[-_])"
)
_RUN = re.compile(r"[A-Za-z0-9]{12,}")


def names_of(listing: Listing, *, is_private: bool, feeds_secret: bool) -> list[str]:
    """`feeds_secret` hides elements that are plain values; keys and name fields are not those."""
    entries = listing.entries
    labels: Sequence[Value] = [None] * len(entries)
    if not (is_private or isinstance(listing.value, Sensitive)):
        if entries and entries[0].key is not None:
            labels = [entry.key for entry in entries]
        elif any(isinstance(entry.value, Map) for entry in entries):
            labels = _name_field(entries) or labels
        elif not (feeds_secret or is_secret_name(listing.site.origin.name)):
            labels = [entry.value for entry in entries]
    return [_shown(label) or by_position(at) for at, label in enumerate(labels)]


def by_position(position: int) -> str:
    return f"element {position}"


def _name_field(entries: list[Entry]) -> list[Value] | None:
    """The values of the likeliest name that tells all elements apart."""
    objects = [entry.value.items if isinstance(entry.value, Map) else {} for entry in entries]
    for pattern in _NAME_FIELDS:
        for field in sorted(filter(pattern.fullmatch, objects[0])):
            values = [each.get(field) for each in objects]
            is_distinct = len({v for v in values if isinstance(v, str | int)}) == len(values)
            if is_distinct and not is_secret_name(field):
                return values
    return None


def _shown(label: Value) -> str | None:
    if type(label) not in (str, int):
        return None
    text = to_string(label)
    is_plain = len(text) <= MAX_NAME and _PLAIN.fullmatch(text) and text.strip()
    return text if is_plain and not _could_be_secret(text) else None


def _could_be_secret(text: str) -> bool:
    """A known form of credential, or a long run of letters and digits that is no word or number."""
    runs = _RUN.findall(text)
    is_random = any(len(re.findall(r"\d+|[A-Z]+|[a-z]+", run)) * 3 > len(run) for run in runs)
    is_mixed = any(len(run) >= 24 and not run.isalpha() for run in runs)
    return is_random or is_mixed or _CREDENTIAL.search(text) is not None
