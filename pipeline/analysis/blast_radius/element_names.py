"""What to call an element: what would be its instance key, or else its position."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pipeline.analysis.blast_radius.editable_collections import EditableCollection
from pipeline.analysis.blast_radius.positional_blocks import SourceCollection
from pipeline.analysis.blast_radius.written_collections import CollectionValue, Element
from pipeline.analysis.identity.field_uses import field_uses
from pipeline.analysis.identity.keys import KeyRanking, is_category, is_label
from pipeline.hcl.syntax import GetAttr, Name, TupleOf, ungroup
from pipeline.terraform.configs.references import traversal
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.model import Map, Sensitive, Value
from pipeline.terraform.values.secrets import looks_like_credential

MAX_NAME = 80

_PLAIN = re.compile(r"[\w .:/@*+-]+")


def element_names(collection: EditableCollection) -> list[str]:
    """Return a name for each element, none of which may be a secret."""
    contents = collection.contents
    entries = contents.entries
    labels: Sequence[Value] = [None] * len(entries)
    if not (collection.source.is_sensitive or isinstance(contents.value, Sensitive)):
        if entries and entries[0].key is not None:
            labels = [entry.key for entry in entries]
        elif any(isinstance(entry.value, Map) for entry in entries):
            labels = _best_field(entries, _ranking(collection)) or labels
        elif not _ranking(collection).may_be_secret(()):
            labels = [entry.value for entry in entries]
    return [
        shown(label) or _reference(contents, at) or by_position(at)
        for at, label in enumerate(labels)
    ]


def _ranking(collection: EditableCollection) -> KeyRanking:
    """Return the ranking of its fields. Most environments share one."""
    reader, source = collection.reader, collection.source
    uses = field_uses(source.dependences, reader.schema, reader.instances()[:1], as_written=True)
    if (key := tuple(uses)) not in source.rankings:
        collections = list({each.source for each in source.dependences})
        source.rankings[key] = KeyRanking(uses, collections, source.secret_uses)
    return source.rankings[key]


def naming_basis(source: SourceCollection) -> object:
    """Return what the names take from lineage, as plain data. Every root module asks."""
    if source.naming_basis is None:
        uses = sorted(set(field_uses(source.dependences, None, as_written=True)))
        ranking = KeyRanking([], list({each.source for each in source.dependences}))
        source.naming_basis = uses, source.secret_uses, ranking.may_be_secret(())
    return source.naming_basis


def _reference(contents: CollectionValue, position: int) -> str | None:
    """Return the reference that an element is written as, such as `data.aws_subnet.a.id`."""
    node = contents.written.nodes[0]
    if not isinstance(node, TupleOf) or contents.written.origin.steps:
        return None
    whole = element = ungroup(node.items[position])
    while isinstance(element, GetAttr):
        element = element.target
    return ".".join(traversal(whole)) if isinstance(element, Name) else None


def by_position(position: int) -> str:
    return f"element {position}"


def _best_field(entries: list[Element], ranking: KeyRanking) -> list[Value] | None:
    """Return the values of the best-ranked name that tells all elements apart."""
    objects = [entry.value.items if isinstance(entry.value, Map) else {} for entry in entries]
    for field in sorted(objects[0], key=lambda name: (ranking.rank((name,)), name)):
        values = [each.get(field) for each in objects]
        is_distinct = len({v for v in values if isinstance(v, str | int)}) == len(values)
        # A number in the identity, such as a port or a priority, does not tell a reader much.
        is_text = all(isinstance(value, str) and not value.isdecimal() for value in values)
        is_name = is_label((field,)) or (is_text and ranking.identifies((field,)))
        is_name = is_name and not is_category((field,))
        if is_distinct and is_name and not ranking.may_be_secret((field,)):
            return values
    return None


def shown(label: Value) -> str | None:
    """Return a short, plain string or number as text, unless it looks like a credential."""
    if type(label) not in (str, int):
        return None
    text = to_string(label)
    is_plain = len(text) <= MAX_NAME and _PLAIN.fullmatch(text) and text.strip()
    return text if is_plain and not looks_like_credential(text) else None
