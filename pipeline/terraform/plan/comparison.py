"""Whether Terraform would see two values as equal, when we may lack parts of either."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from os.path import commonprefix

from pipeline.terraform.evaluation.identifiers import is_random_id
from pipeline.terraform.evaluation.lookup import describe_reasons
from pipeline.terraform.evaluation.symbols import (
    CONCATENATION,
    ENCODING,
    IDENTIFIER,
    is_pending,
    operands_of,
    parts_of,
    unknowns_in,
)
from pipeline.terraform.providers.quirks import RESERVED_IDENTIFIERS
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.model import Map, Seq, Unknown, Value
from pipeline.terraform.values.operators import equal
from pipeline.terraform.values.unknowns import is_known, reasons_in, symbol_of, unmark

_MAX_PAIRS = 10_000

Parts = list[str | Unknown]


def same(before: Value, after: Value) -> bool | None:
    """Return whether the values are equal, or None where we cannot tell.

    To a plan, a value known only after apply is a change.
    """
    return _same(unmark(before), unmark(after))


def doubt_about(before: Value, after: Value) -> str:
    """Return why `same` could not tell, naming first what only one side depends on."""
    old, new = reasons_in(before), reasons_in(after)
    return describe_reasons(new - old or old - new or new)


def loosened(value: Value) -> Value:
    """Return the value without the distinctions that conversion to another type would erase."""
    value = unmark(value)
    if isinstance(value, Seq):
        return Seq(tuple(map(loosened, value.items)))
    if isinstance(value, Map):
        return Map({key: loosened(item) for key, item in value.items.items() if item is not None})
    return value if value is None or isinstance(value, Unknown) else to_string(value)


def _same(before: Value, after: Value) -> bool | None:
    if type(before) is str and type(after) is str:
        return before == after
    if symbol_of(before) == symbol_of(after):
        return True
    if is_pending(after):
        return False
    if isinstance(before, Unknown) or isinstance(after, Unknown):
        return _same_unknown(before, after)
    if isinstance(before, Map) and isinstance(after, Map) and before.kind == after.kind:
        if before.items.keys() != after.items.keys():
            return False
        return _all_same((item, after.items[key]) for key, item in before.items.items())
    if isinstance(before, Seq) and isinstance(after, Seq) and before.kind == after.kind:
        if before.kind == "set":
            return _same_set(before, after)
        if len(before.items) == len(after.items):
            return _all_same(zip(before.items, after.items, strict=True))
    return False


def _all_same(pairs: Iterable[tuple[Value, Value]]) -> bool | None:
    verdict: bool | None = True
    for before, after in pairs:
        if (found := _same(before, after)) is False:
            return False
        verdict = verdict and found
    return verdict


def _same_set(before: Seq, after: Seq) -> bool | None:
    old = {symbol_of(item): item for item in before.items}
    new = {symbol_of(item): item for item in after.items}
    if old.keys() == new.keys():
        return True
    if (is_known(before) and is_known(after)) or any(map(is_pending, unknowns_in(after))):
        return False
    gone = [item for symbol, item in old.items() if symbol not in new]
    added = [item for symbol, item in new.items() if symbol not in old]
    if len(gone) * len(new) + len(added) * len(old) > _MAX_PAIRS:
        return None
    is_lost = any(all(_same(item, other) is False for other in after.items) for item in gone)
    is_new = any(all(_same(other, item) is False for other in before.items) for item in added)
    return False if is_lost or is_new else None


def _same_unknown(before: Value, after: Value) -> bool | None:
    if any(map(is_pending, unknowns_in(after))) or equal(before, after) is False:
        return False
    was, now = _random_ids_in(before), _random_ids_in(after)
    if was is not None and now is not None and was != now:
        return False
    old, new = operands_of(before, ENCODING), operands_of(after, ENCODING)
    if old and new and old[0] == new[0]:
        return False if _same(loosened(Seq(old)), loosened(Seq(new))) is False else None
    if isinstance(before, str | Unknown) and isinstance(after, str | Unknown):
        return False if _texts_differ(parts_of(before), parts_of(after)) else None
    return None


def _random_ids_in(value: Value) -> set[Hashable] | None:
    """Return the random IDs that a value is built from, which no other value can happen to contain.

    None if it is also built from something we know nothing of.
    """
    found: set[Hashable] = set()
    waiting = unknowns_in(value)
    for _ in range(_MAX_PAIRS):
        if not waiting:
            return found
        part = waiting.pop()
        if parts := operands_of(part, CONCATENATION) or operands_of(part, ENCODING):
            waiting += unknowns_in(Seq(parts))
        elif is_random_id(part):
            found.add(part.symbol)
        else:
            break
    return None


def _texts_differ(one: Parts, other: Parts) -> bool:
    """Return whether two concatenations differ whatever their unknown parts hold."""
    for _ in range(2):
        one, other = _without_common_start(one, other)
        if one and other and _starts_differ(one[0], other[0]):
            return True
        one, other = _reversed(one), _reversed(other)
    if len(one) == len(other) == 1 and operands_of(one[0], ENCODING):
        return operands_of(other[0], ENCODING) is not None and _same(one[0], other[0]) is False
    (symbols, length), (other_symbols, other_length) = _measure(one), _measure(other)
    if symbols == other_symbols:
        return length != other_length
    return _is_longer(one, other) or _is_longer(other, one)


def _without_common_start(one: Parts, other: Parts) -> tuple[Parts, Parts]:
    one, other = [part for part in one if part != ""], [part for part in other if part != ""]
    shared = 0
    while shared < min(len(one), len(other)) and symbol_of(one[shared]) == symbol_of(other[shared]):
        shared += 1
    one, other = one[shared:], other[shared:]
    if one and other and isinstance(one[0], str) and isinstance(other[0], str):
        cut = len(commonprefix([one[0], other[0]]))  # noqa: RUF071 (these are not paths)
        one[0], other[0] = one[0][cut:], other[0][cut:]
    return [part for part in one if part != ""], [part for part in other if part != ""]


def _reversed(parts: Parts) -> Parts:
    return [part[::-1] if isinstance(part, str) else part for part in reversed(parts)]


def _starts_differ(one: str | Unknown, other: str | Unknown) -> bool:
    """Return whether two first parts differ. Two instances of a type never share an identifier."""
    if isinstance(one, str) and isinstance(other, str):
        return True
    first, second = operands_of(one, IDENTIFIER), operands_of(other, IDENTIFIER)
    if (first and _is_reserved(other)) or (second and _is_reserved(one)):
        return True
    return first is not None and second is not None and first[:2] == second[:2] and first != second


def _is_reserved(part: str | Unknown) -> bool:
    return isinstance(part, str) and part.startswith(RESERVED_IDENTIFIERS)


def _measure(parts: Parts) -> tuple[Counter[object], int]:
    symbols: Counter[object] = Counter(part.symbol for part in parts if isinstance(part, Unknown))
    return symbols, sum(len(part) for part in parts if isinstance(part, str))


def _is_longer(one: Parts, other: Parts) -> bool:
    (symbols, length), (other_symbols, other_length) = _measure(one), _measure(other)
    if not other_symbols <= symbols or length < other_length:
        return False
    extra = [part for part in one if isinstance(part, Unknown) and part.symbol not in other_symbols]
    return length > other_length or any(operands_of(part, IDENTIFIER) for part in extra)
