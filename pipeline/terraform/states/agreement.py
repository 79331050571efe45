"""Whether a stored value is what applying a configured one leaves.

A provider fills in what is left out, and may respell the rest. So only what the configuration sets
is compared, and a difference counts only if no usual respelling explains it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum

from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.bodies import AttributePath, default_of
from pipeline.terraform.evaluation.meter import LimitReached
from pipeline.terraform.evaluation.stored import StoredObject, is_untyped
from pipeline.terraform.evaluation.symbols import parts_of
from pipeline.terraform.functions.json_text import decode_json
from pipeline.terraform.providers import quirks
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.values.conversion import make_set, to_string
from pipeline.terraform.values.model import EvalError, Map, Seq, Undecided, Unknown, Value
from pipeline.terraform.values.unknowns import is_known, members, symbol_of, unmark

_MAX_PAIRS = 250_000
_DIGEST = re.compile(r"[0-9a-f]{32,128}|[A-Za-z0-9+/]{27,}=+")
_DOCUMENT = re.compile(r"\s*[{\[<]|[^\n]*\n")
_DURATION_OR_SIZE = re.compile(r"(\d+(\.\d+)?(ms|[smhd]|[kmgt]i?b?)?)+", re.IGNORECASE)
_TIME = re.compile(r"\d{4}-\d\d-\d\dT")


class Agreement(IntEnum):
    """How far the two agree. A whole agrees as little as its least part.

    It is `DOUBTFUL` where the value was either never applied, or is one that the provider ignores.
    """

    DIFFERS = 0
    DOUBTFUL = 1
    RESPELLED = 2
    UNKNOWN = 3
    EQUAL = 4


def _respelled_if(condition: bool) -> Agreement:
    return Agreement.RESPELLED if condition else Agreement.DIFFERS


def agreement(name: str, configured: Value, stored: Value, member: Member | None) -> Agreement:
    """Return how far an argument's stored value agrees with its configured one."""
    if type(configured) is str and configured == stored:
        return Agreement.EQUAL
    is_exact = member is not None and is_untyped(member)
    value = unmark(configured)
    if member and (member.inert or name.endswith(quirks.WRITE_ONLY_SUFFIXES)):
        return Agreement.EQUAL
    if (
        member
        and not is_exact
        and not member.members
        and is_blank(stored)
        and _says_something(value)
    ):
        return Agreement.DIFFERS if isinstance(value, Map) else Agreement.DOUBTFUL
    return _agreement(name, value, stored, member, is_exact)


def _says_something(value: Value) -> bool:
    if isinstance(value, Seq | Map):
        return any(map(_says_something, members(value)))
    return bool(value) and not isinstance(value, Unknown)


def _agreement(
    name: str, value: Value, stored: Value, member: Member | None, is_exact: bool
) -> Agreement:
    if isinstance(value, Unknown) or isinstance(stored, Unknown):
        is_ruled_out = is_exact and isinstance(stored, str) and not may_be(value, stored)
        return Agreement.DIFFERS if is_ruled_out else Agreement.UNKNOWN
    if not is_exact and (value is None or is_blank(stored)):
        return Agreement.EQUAL if is_blank(value) and is_blank(stored) else Agreement.RESPELLED
    if isinstance(value, Map) and isinstance(stored, Map):
        return _of_maps(name, value, stored, member, is_exact)
    if isinstance(value, Seq) and isinstance(stored, Seq):
        return _of_sequences(name, value, stored, member, is_exact)
    if isinstance(value, Map | Seq) or isinstance(stored, Map | Seq) or None in (value, stored):
        is_equal = value is None and stored is None
        return Agreement.EQUAL if is_equal else _respelled_if(not is_exact)
    one, other = to_string(value), to_string(stored)
    if one == other and (not is_exact or isinstance(value, str) == isinstance(stored, str)):
        return Agreement.EQUAL
    return Agreement.DIFFERS if is_exact else _of_texts(name, value, stored, member)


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
    if not is_block and not stored.items.keys() <= value.items.keys():
        found.append(_respelled_if(member is None or member.computed))
    return _least(found)


def _of_sequences(
    name: str, value: Seq, stored: Seq, member: Member | None, is_exact: bool
) -> Agreement:
    def of(item: Value, other: Value) -> Agreement:
        return _agreement(name, item, other, member, is_exact)

    is_as_long = len(value.items) == len(stored.items)
    in_order = _least(map(of, value.items, stored.items)) if is_as_long else Agreement.DIFFERS
    is_set = "set" in (value.kind, stored.kind)
    if in_order > Agreement.DOUBTFUL or (is_exact and not is_set):
        return in_order
    if len(value.items) * len(stored.items) > _MAX_PAIRS:
        return Agreement.UNKNOWN
    best = [max((of(i, o) for o in stored.items), default=Agreement.DIFFERS) for i in value.items]
    if is_set and (is_as_long or not is_known(value)):
        return _least(best)
    # A provider may sort a list, and add nested blocks of its own.
    may_add = member is None or bool(member.members) or member.computed
    return _least([*best, _respelled_if(not is_exact and (is_as_long or may_add))])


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


def _of_texts(name: str, value: Value, stored: Value, member: Member | None) -> Agreement:
    one, other = to_string(value), to_string(stored)
    if None not in (documents := (_document(one), _document(other))):
        return _of_documents(*documents)
    if _is_respelled(name, one, other):
        return Agreement.RESPELLED
    is_unset = not stored or (member is not None and stored == unmark(default_of(member)))
    return Agreement.DOUBTFUL if is_unset else Agreement.DIFFERS


def _document(text: str) -> Value:
    try:
        return decode_json(text) if text.lstrip()[:1] in ("{", "[") else None
    except (EvalError, Undecided, LimitReached, RecursionError):
        return None


def _of_documents(one: Value, other: Value) -> Agreement:
    """Return how far two JSON documents agree. A service may reorder one, and add to it."""
    if symbol_of(one) == symbol_of(other):
        return Agreement.EQUAL
    given, kept = set(_texts_in(one)), set(_texts_in(other))
    lost, added = given - kept, kept - given
    if len(lost) * len(added) > _MAX_PAIRS:
        return Agreement.DOUBTFUL
    lost = {text for text in lost if not any(_is_part(text, each) for each in added)}
    return Agreement.RESPELLED if not lost else Agreement.DIFFERS if added else Agreement.DOUBTFUL


def _texts_in(document: Value) -> Iterator[str]:
    if isinstance(document, Seq | Map):
        for each in members(document):
            yield from _texts_in(each)
    elif document and not isinstance(document, bool):
        yield to_string(document).casefold()


def _is_part(one: str, other: str) -> bool:
    """Return whether one is short for the other: a name for its ARN, a version for its patch."""
    short, long = sorted((one, other), key=len)
    return f":{short}:" in long or any(
        long.endswith(each + short) or long.startswith(short + each) for each in ":/."
    )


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
    one, other = one.strip().casefold(), other.strip().casefold()
    return one in (other, "latest") or _is_part(one, other)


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
