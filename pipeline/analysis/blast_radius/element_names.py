"""What to call an element: what would be its instance key, or else its position."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pipeline.analysis.blast_radius.written_collections import CollectionValue, Element
from pipeline.hcl.syntax import GetAttr, Name, TupleOf, ungroup
from pipeline.terraform.configs.references import traversal
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.model import Map, Sensitive, Value
from pipeline.terraform.values.secrets import is_secret_name

MAX_NAME = 80

_NAME_FIELDS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in ("name", r"\w*name", "id|key|slug|email|domain|host|title", "cidr|cidr_block")
]
_PLAIN = re.compile(r"[\w .:/@*+-]+")
_CREDENTIAL = re.compile(
    r":[^/@]*@|[0-9a-fA-F]{24}|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}"
    r"|\b(?:AKIA|ASIA|AIza|gh[opsu]_|github_pat_|glpat-|xox\w-|sk[-_])"
)
_CLOUD_ID = re.compile(r"[a-z]+-(?:[0-9a-f]{8}|[0-9a-f]{17})")
_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")


def names_of(contents: CollectionValue, *, is_private: bool, feeds_secret: bool) -> list[str]:
    """`feeds_secret` hides elements that are plain values; keys and name fields are not those."""
    entries = contents.entries
    labels: Sequence[Value] = [None] * len(entries)
    if not (is_private or isinstance(contents.value, Sensitive)):
        if entries and entries[0].key is not None:
            labels = [entry.key for entry in entries]
        elif any(isinstance(entry.value, Map) for entry in entries):
            labels = _name_field(entries) or labels
        elif not (feeds_secret or is_secret_name(contents.written.origin.name)):
            labels = [entry.value for entry in entries]
    return [
        _shown(label) or _reference(contents, at) or by_position(at)
        for at, label in enumerate(labels)
    ]


def _reference(contents: CollectionValue, position: int) -> str | None:
    """An element written as `data.aws_subnet.a.id` is best known by that."""
    node = contents.written.nodes[0]
    if not isinstance(node, TupleOf) or contents.written.origin.steps:
        return None
    whole = element = ungroup(node.items[position])
    while isinstance(element, GetAttr):
        element = element.target
    return ".".join(traversal(whole)) if isinstance(element, Name) else None


def by_position(position: int) -> str:
    return f"element {position}"


def _name_field(entries: list[Element]) -> list[Value] | None:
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
    runs = [] if _CLOUD_ID.fullmatch(text) else _RUN.findall(text)
    is_random = any(len(_SYLLABLE.findall(run)) * 3 > len(run) for run in runs)
    return is_random or _CREDENTIAL.search(text) is not None
