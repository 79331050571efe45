"""Whether a stored value is what applying a configured one leaves.

A provider fills in what is left out, and may respell the rest. So only what the configuration sets
is compared, and a difference counts only if no usual respelling explains it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import IntEnum

from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.bodies import AttributePath
from pipeline.terraform.evaluation.stored import StoredObject, is_untyped
from pipeline.terraform.evaluation.symbols import parts_of
from pipeline.terraform.providers import quirks
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.values.conversion import make_set, to_string
from pipeline.terraform.values.model import Map, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import is_known, symbol_of, unmark

_MAX_PAIRS = 250_000
_DIGEST = re.compile(r"[0-9a-f]{32,128}|[A-Za-z0-9+/]{27,}=+")
_DOCUMENT = re.compile(r"\s*[{\[<]|[^\n]*\n")
_DURATION_OR_SIZE = re.compile(r"(\d+(\.\d+)?(ms|[smhd]|[kmgt]i?b?)?)+", re.IGNORECASE)
_TIME = re.compile(r"\d{4}-\d\d-\d\dT")


class Agreement(IntEnum):
    """How far the two agree. A whole agrees as little as its least part."""

    DIFFERS = 0
    RESPELLED = 1
    UNKNOWN = 2
    EQUAL = 3


def agreement(name: str, configured: Value, stored: Value, member: Member | None) -> Agreement:
    """Return how far an argument's stored value agrees with its configured one."""
    is_exact = member is not None and is_untyped(member)
    return _agreement(name, unmark(configured), stored, member, is_exact)


def _agreement(
    name: str, value: Value, stored: Value, member: Member | None, is_exact: bool
) -> Agreement:
    if isinstance(value, Unknown) or isinstance(stored, Unknown):
        is_text = is_exact and isinstance(value, Unknown) and isinstance(stored, str)
        return Agreement.DIFFERS if is_text and not may_be(value, stored) else Agreement.UNKNOWN
    if not is_exact and (value is None or is_blank(stored)):
        # A provider may not read back what it was given, such as a password.
        return Agreement.EQUAL if is_blank(value) and is_blank(stored) else Agreement.RESPELLED
    if isinstance(value, Map) and isinstance(stored, Map):
        return _of_maps(name, value, stored, member, is_exact)
    if isinstance(value, Seq) and isinstance(stored, Seq):
        return _of_sequences(name, value, stored, member, is_exact)
    if isinstance(value, Map | Seq) or isinstance(stored, Map | Seq) or None in (value, stored):
        is_equal = value is None and stored is None
        return Agreement.EQUAL if is_equal else Agreement(not is_exact)
    one, other = to_string(value), to_string(stored)
    if one == other and (not is_exact or isinstance(value, str) == isinstance(stored, str)):
        return Agreement.EQUAL
    return Agreement(not is_exact and _is_respelled(name, one, other))


def _of_maps(
    name: str, value: Map, stored: Map, member: Member | None, is_exact: bool
) -> Agreement:
    if is_exact and value.items.keys() != stored.items.keys():
        return Agreement.DIFFERS
    is_block = member is not None and bool(member.members) and value.kind != "map"
    found = []
    for key, item in value.items.items():
        inner = member.members.get(key) if member and is_block else member
        is_inner_exact = is_exact or (inner is not None and is_untyped(inner))
        if key in stored.items or is_block or item is None:
            part = stored.items.get(key)
            found.append(_agreement(key if is_block else name, item, part, inner, is_inner_exact))
        else:
            found.append(Agreement.RESPELLED if is_blank(item) else Agreement.DIFFERS)
    if value.kind == "map" and not stored.items.keys() <= value.items.keys():
        found.append(Agreement.RESPELLED)
    return _least(found)


def _of_sequences(
    name: str, value: Seq, stored: Seq, member: Member | None, is_exact: bool
) -> Agreement:
    def of(item: Value, other: Value) -> Agreement:
        return _agreement(name, item, other, member, is_exact)

    is_as_long = len(value.items) == len(stored.items)
    in_order = _least(map(of, value.items, stored.items)) if is_as_long else Agreement.DIFFERS
    is_set = "set" in (value.kind, stored.kind)
    if in_order or (is_exact and not is_set):
        return in_order
    if len(value.items) * len(stored.items) > _MAX_PAIRS:
        return Agreement.UNKNOWN
    best = [max((of(i, o) for o in stored.items), default=Agreement.DIFFERS) for i in value.items]
    if is_set and (is_as_long or not is_known(value)):
        return _least(best)
    # A provider may sort a list, and add nested blocks of its own.
    may_add = member is None or bool(member.members) or member.computed
    return _least([*best, Agreement(not is_exact and (is_as_long or may_add))])


def _least(found: Iterable[Agreement]) -> Agreement:
    return min(found, default=Agreement.EQUAL)


def is_blank(value: Value) -> bool:
    """Return whether it is what providers store for an argument that is not set."""
    return not value.items if isinstance(value, Seq | Map) else value is None or value == ""


def may_be(value: Value, text: str) -> bool:
    """Return whether a string with unknown parts may be the text."""
    parts = parts_of(value) if isinstance(value, Unknown) else []
    at = 0
    for index, part in enumerate(parts):
        if isinstance(part, str):
            if (found := text.find(part, at)) < 0 or (index == 0 and found > 0):
                return False
            at = found + len(part)
    return not parts or not isinstance(parts[-1], str) or text.endswith(parts[-1])


def _is_respelled(name: str, one: str, other: str) -> bool:
    if (spelling := quirks.SPELLINGS.get(name)) and spelling.normal(one) == spelling.normal(other):
        return True
    if _DIGEST.fullmatch(other) and not _DIGEST.fullmatch(one):
        return True
    if all(_DOCUMENT.match(each) for each in (one, other)) or _TIME.match(one):
        return True
    if all(len(each) < 16 and _DURATION_OR_SIZE.fullmatch(each) for each in (one, other)):
        units = [re.sub(r"[\d.]", "", each) for each in (one, other)]
        if units[0] != units[1]:
            return True
    short, long = sorted((one.strip().casefold(), other.strip().casefold()), key=len)
    # A name for its ARN or path, a version for its latest patch, `latest` for any.
    is_part = any(long.endswith(s + short) or long.startswith(short + s) for s in ":/.")
    return short == long or is_part or one.casefold() == "latest"


def shaped_like(stored: Value, value: Value, member: Member | None) -> Value:
    """Return the stored value with only the parts that a configuration like `value` sets.

    Parts that agree are taken from `value`, so that what is left to compare is what differs.
    """
    value = unmark(value)
    if member is not None and is_untyped(member):
        return stored
    if agreement("", value, stored, member) in (Agreement.EQUAL, Agreement.RESPELLED):
        return value if value is not None or not (member and member.members) else stored
    if isinstance(stored, Map) and isinstance(value, Map) and member and member.members:
        if value.kind == "map":
            return stored
        names = [name for name in value.items if not is_blank(stored.items.get(name))]
        parts = {n: (stored.items[n], value.items[n], member.members.get(n)) for n in names}
        return Map({name: shaped_like(*part) for name, part in parts.items()})
    if isinstance(stored, Seq) and isinstance(value, Seq) and value.items and member:
        if not member.members:
            return stored
        items = [
            shaped_like(e, _nearest(e, value, at, member), member)
            for at, e in enumerate(stored.items)
        ]
        return make_set(items) if value.kind == "set" else Seq(tuple(items), value.kind)
    return stored


def _nearest(stored: Value, blocks: Seq, at: int, member: Member) -> Value:
    """Return the configured nested block that a stored one goes with."""
    fallback = blocks.items[min(at, len(blocks.items) - 1)]
    if blocks.kind != "set":
        return fallback
    return next((each for each in blocks.items if agreement("", each, stored, member)), fallback)


def stored_part(
    stored: StoredObject, instance: Instance, path: AttributePath, otherwise: Value
) -> Value:
    """Return what the object has at the path of one of the instance's attributes."""
    name = str(path[0])
    if not stored.has(name):
        return otherwise
    member = instance.member(name)
    value = stored.value(name, member)
    configured = unmark(instance.argument(name)) if len(path) > 1 else None
    for where, inner in zip(path[1::2], path[2::2], strict=True):
        if isinstance(value, Seq) and isinstance(configured, Seq) and member:
            places = map(symbol_of, configured.items) if value.kind == "set" else None
            blocks = dict(
                zip(places or range(len(configured.items)), configured.items, strict=True)
            )
            configured = blocks.get(where)
            fitting = [
                each
                for at, each in enumerate(value.items)
                if (agreement("", configured, each, member) if places else at == where)
            ]
            value = fitting[0] if len(fitting) == 1 else None
        elif isinstance(value, Map) and isinstance(configured, Map) and value.kind == "map":
            value, configured = value.items.get(str(where)), configured.items.get(str(where))
        if not (isinstance(value, Map) and member and inner in value.items):
            return otherwise
        value, member = value.items[str(inner)], member.members.get(str(inner))
        configured = configured.items.get(str(inner)) if isinstance(configured, Map) else None
    return value
