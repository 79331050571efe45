"""What is unknown or sensitive inside a value, and the unknowns computed from it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from decimal import Decimal
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from pipeline.terraform.values.model import (
    ANY,
    Cause,
    Map,
    Reason,
    Sensitive,
    Seq,
    Type,
    Unknown,
    Value,
)
from pipeline.terraform.values.numbers import UNLIMITED

MAX_REASONS = 16
_LONG_TEXT = 200
NO_REASONS: frozenset[Reason] = frozenset()


class Summary(NamedTuple):
    """What a value holds at any depth.

    `size` counts nested values and `characters` their text, as if nothing were shared. `depth`
    counts the levels of collections.
    """

    known: bool
    sensitive: bool
    reasons: frozenset[Reason]
    size: int
    characters: int
    depth: int = 0


_PLAIN = Summary(True, False, NO_REASONS, 1, 0)


def members(collection: Seq | Map) -> Iterable[Value]:
    return collection.items.values() if isinstance(collection, Map) else collection.items


def summarise(value: Value) -> Summary:
    if isinstance(value, (Seq, Map)):
        summary: Summary | None = value.memo.get("summary")
        if summary is None:
            summary = value.memo["summary"] = summarise_all(members(value))
        return summary
    if type(value) is str:
        return Summary(True, False, NO_REASONS, 1, len(value))
    if isinstance(value, Unknown):
        return Summary(False, False, value.reasons, 1, 0)
    if isinstance(value, Sensitive):
        return summarise(value.value)._replace(sensitive=True)
    return _PLAIN


def summarise_all(values: Iterable[Value]) -> Summary:
    known, sensitive, reasons, size, characters, depth = _PLAIN
    for value in values:
        if type(value) is str:
            size += 1
            characters += len(value)
            continue
        if type(value) is Unknown:
            size += 1
            known, reasons = False, _merge(reasons, value.reasons)
            continue
        part = summarise(value)
        size += part.size
        characters += part.characters
        sensitive |= part.sensitive
        depth = max(depth, part.depth)
        if not part.known:
            known = False
            reasons = _merge(reasons, part.reasons)
    return Summary(known, sensitive, reasons, size, characters, depth + 1)


def _merge(left: frozenset[Reason], right: frozenset[Reason]) -> frozenset[Reason]:
    """Return the reasons together: every cause, but few subjects, so as not to grow with a list."""
    if not left:
        return right
    merged = left | right
    if len(merged) <= MAX_REASONS:
        return merged
    by_cause: dict[Cause, list[Reason]] = {}
    for reason in sorted(merged):
        by_cause.setdefault(reason.cause, []).append(reason)
    return frozenset(reason for group in by_cause.values() for reason in group[:MAX_REASONS])


def is_known(value: Value) -> bool:
    """Return whether it is known at every depth."""
    return type(value) is str or summarise(value).known


def is_sensitive(value: Value) -> bool:
    """Return whether it is marked at any depth."""
    return type(value) is not str and summarise(value).sensitive


def reasons_in(value: Value) -> frozenset[Reason]:
    return summarise(value).reasons


def mark(value: Value) -> Value:
    return value if isinstance(value, Sensitive) else Sensitive(value)


def peel(value: Value) -> Value:
    """Return the value without its own sensitive mark; its elements keep theirs."""
    return value.value if isinstance(value, Sensitive) else value


def unmark(value: Value) -> Value:
    """Return the value without marks at any depth."""
    value = peel(value)
    if not isinstance(value, (Seq, Map)) or not summarise(value).sensitive:
        return value
    plain: Value = value.memo.get("unmarked")
    if plain is None:
        if isinstance(value, Seq):
            plain = Seq(tuple(map(unmark, value.items)), value.kind, value.element)
        else:
            items = {key: unmark(item) for key, item in value.items.items()}
            plain = Map(items, value.kind, value.element)
        value.memo["unmarked"] = plain
    return plain


def _digest(*parts: object) -> bytes:
    return blake2b(ascii(parts).encode(), digest_size=16).digest()


@lru_cache(maxsize=64)
def _text_digest(text: str) -> bytes:
    """Return a string's digest, cached: one long string may be in a list a million times."""
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


def symbol_of(value: Value) -> Hashable:
    """Return a small stand-in. Equal symbols mean equal values; marks are ignored."""
    if isinstance(value, Unknown):
        return value.symbol
    if isinstance(value, Sensitive):
        return symbol_of(value.value)
    if not isinstance(value, (Seq, Map)):
        return _digest(_token(value))
    symbol: bytes | None = value.memo.get("symbol")
    if symbol is None:
        if isinstance(value, Seq):
            symbol = _digest(value.kind, *map(_token, value.items))
        else:
            keys = sorted(value.items)
            symbol = _digest(value.kind, keys, *(_token(value.items[key]) for key in keys))
        value.memo["symbol"] = symbol
    return symbol


def _token(value: Value) -> object:
    """Return something whose `repr` identifies the value."""
    if isinstance(value, str):
        return value if len(value) < _LONG_TEXT else _text_digest(value)
    if value is None or type(value) is bool:
        return value
    if isinstance(value, (int, Decimal)):
        return Decimal(value).normalize(UNLIMITED)
    if isinstance(value, Sensitive):
        return _token(value.value)
    return (symbol_of(value),)


def derived(
    operation: Hashable,
    *operands: Value,
    type: Type = ANY,
    not_null: bool = False,
    prefix: str = "",
    length: int | None = None,
    reason: Reason | None = None,
) -> Unknown:
    """Return the result of a pure operation, unknown for its operands' reasons and for `reason`.

    The caller marks it if it is sensitive.
    """
    reasons = summarise_all(operands).reasons
    if reason:
        reasons |= {reason}
    symbol = _digest(operation, *map(_token, operands))
    return Unknown(symbol, reasons, type, not_null, prefix, length)


def only_we_lack(value: Value) -> bool:
    """Return whether Terraform knows all of it when it plans, though we may not."""
    return all(cause not in (Cause.AFTER_APPLY, Cause.IMPURE) for cause, _ in reasons_in(value))
