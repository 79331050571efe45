"""Values as short text for people. Nothing that may be secret is spelled out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from os.path import commonprefix
from typing import NamedTuple

from pipeline.terraform.configs.addresses import quote
from pipeline.terraform.evaluation.symbols import (
    CONCATENATION,
    ENCODING,
    is_pending,
    operands_of,
)
from pipeline.terraform.plan.changes import Difference
from pipeline.terraform.plan.comparison import same
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.model import Cause, Map, Sensitive, Seq, Unknown, Value
from pipeline.terraform.values.secrets import is_secret_name, mask_credentials
from pipeline.terraform.values.unknowns import symbol_of

HIDDEN = "(sensitive value)"
WIDTH = 100

_CONTEXT = 20
_MAX_DEPTH = 6


class Line(NamedTuple):
    """One changed part of an argument."""

    path: str
    before: str
    after: str


def show(value: Value, depth: int = 0) -> str:
    """Return the value on one line of at most WIDTH characters."""
    match value:
        case Sensitive():
            text = HIDDEN
        case Unknown():
            text = _show_unknown(value)
        case str():
            text = _show_text(mask_credentials(value, HIDDEN))
        case Seq() | Map() if depth > _MAX_DEPTH:
            text = "..."
        case Seq():
            text = f"[{', '.join(show(item, depth + 1) for item in value.items[: WIDTH // 3])}]"
        case Map():
            keys = sorted(value.items)[: WIDTH // 3]
            pairs = (f"{_key(key)} = {show(_under(value, key), depth + 1)}" for key in keys)
            text = f"{{{', '.join(pairs)}}}"
        case _:
            text = "null" if value is None else to_string(value)
    return text if len(text) <= WIDTH else f"{text[: WIDTH - 3]}..."


def _show_text(text: str) -> str:
    return HIDDEN if text == HIDDEN else quote(text[: WIDTH + 1])


def _key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key, re.ASCII) else quote(key)


def _under(collection: Map, key: str) -> Value:
    value = collection.items.get(key)
    return Sensitive(None) if value is not None and is_secret_name(key) else value


def _show_unknown(value: Unknown) -> str:
    if is_pending(value):
        is_impure = all(reason.cause is Cause.IMPURE for reason in value.reasons)
        return "(new on every run)" if is_impure else "(known after apply)"
    if parts := operands_of(value, CONCATENATION):
        texts = (
            quote(mask_credentials(part, HIDDEN))[1:-1] if isinstance(part, str) else show(part)
            for part in parts
        )
        return f'"{"".join(texts)}"'
    reason = min(value.reasons, default=None)
    if reason is None or len(value.reasons) > 1 or reason.cause not in (Cause.INPUT, Cause.OUTSIDE):
        return "(not known)"
    return f"(from {re.split('[,:] ', reason.subject)[0]})"


def lines_of(difference: Difference) -> list[Line]:
    """Return the parts that differ, so that a long map or document does not hide them."""
    path = difference.spelling
    if is_secret_name(path):
        return [Line(path, HIDDEN, HIDDEN)]
    found = list(_lines(path, difference.before, difference.after))
    return found or [Line(path, show(difference.before), show(difference.after))]


def _lines(path: str, before: Value, after: Value) -> Iterator[Line]:
    if isinstance(before, Sensitive) or isinstance(after, Sensitive):
        yield Line(path, HIDDEN, HIDDEN)
    elif (old := operands_of(before, ENCODING)) and (new := operands_of(after, ENCODING)):
        yield from _lines(path, old[-1], new[-1])
    elif isinstance(before, Map) and isinstance(after, Map):
        for key in sorted({*before.items, *after.items}):
            if not same(before.items.get(key), after.items.get(key)):
                yield from _lines(f"{path}.{_key(key)}", _under(before, key), _under(after, key))
    elif isinstance(before, Seq) and isinstance(after, Seq):
        yield from _sequence_lines(path, before, after)
    elif isinstance(before, str) and isinstance(after, str):
        # Masked before it is cut: the tail of a credential may not look like one.
        before, after = mask_credentials(before, HIDDEN), mask_credentials(after, HIDDEN)
        if before == after and HIDDEN in before:
            before = after = HIDDEN
        shared = len(commonprefix([before, after]))  # noqa: RUF071 (these are not paths)
        if max(len(before), len(after)) > WIDTH - 2 and shared > _CONTEXT:
            before, after = (f"...{text[shared - _CONTEXT :]}" for text in (before, after))
        yield Line(path, show(before), show(after))
    else:
        yield Line(path, show(before), show(after))


def _sequence_lines(path: str, before: Seq, after: Seq) -> Iterator[Line]:
    whole = Line(path, show(before), show(after))
    if not (whole.before.endswith("...") or whole.after.endswith("...")):
        yield whole
        return
    old, new = ({symbol_of(item): item for item in side.items} for side in (before, after))
    gone = [item for symbol, item in old.items() if symbol not in new]
    added = [item for symbol, item in new.items() if symbol not in old]
    if len(gone) == len(added) == 1:
        yield from _lines(f"{path}[...]", gone[0], added[0])
    elif gone or added:
        yield from (Line(f"{path}[...]", show(item), "null") for item in gone)
        yield from (Line(f"{path}[...]", "null", show(item)) for item in added)
    else:
        yield whole
