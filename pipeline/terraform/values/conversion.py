"""Type conversion, and sets."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pipeline.terraform.values.go_format import go_number, go_quote
from pipeline.terraform.values.model import (
    ANY,
    Cause,
    EvalError,
    Map,
    Number,
    Reason,
    Sensitive,
    Seq,
    Type,
    Undecided,
    Unknown,
    Value,
)
from pipeline.terraform.values.numbers import format_number, parse_number
from pipeline.terraform.values.types import (
    MAPPINGS,
    PRIMITIVES,
    SEQUENCES,
    has_any,
    kind_of,
    parts_of,
    type_of,
    unify,
    without_defaults,
)
from pipeline.terraform.values.unknowns import derived, is_known, mark, summarise, symbol_of, unmark

__all__ = [
    "MAX_VALUES",
    "TOO_MANY_VALUES",
    "convert",
    "make_set",
    "to_bool",
    "to_number",
    "to_string",
    "unify",
    "unify_values",
]

MAX_VALUES = 1_000_000
_CHARACTERS_PER_VALUE = 100
TOO_MANY_VALUES = Reason(Cause.LIMIT, f"more than {MAX_VALUES:,} values in one collection")


def _mismatch(value: Value, wanted: str) -> EvalError:
    return EvalError(f"{wanted} required, but have {'null' if value is None else kind_of(value)}")


def to_string(value: Value) -> str:
    """Return a known, unmarked value as a string. `convert` takes any value."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (int, Decimal)):
        try:
            return format_number(value)
        except Undecided:
            return str(Decimal(value))
    raise _mismatch(value, "string")


def to_number(value: Value) -> Number:
    if isinstance(value, (int, Decimal)) and not isinstance(value, bool):
        return value
    if not isinstance(value, str):
        raise _mismatch(value, "number")
    try:
        return parse_number(value)
    except Undecided as undecided:
        raise EvalError(str(undecided.reason)) from None


def to_bool(value: Value) -> bool:
    if isinstance(value, bool):
        return value
    if isinstance(value, str) and value in ("true", "1", "false", "0"):
        return value in ("true", "1")
    raise _mismatch(value, "bool")


def convert(value: Value, type: Type) -> Value:
    """Return the value as that type, with `optional()` defaults applied. Raises `EvalError`."""
    kind = type.kind
    if kind == "any" or value is None or (kind == "string" and isinstance(value, str)):
        return value
    if isinstance(value, Sensitive):
        return mark(convert(value.value, type))
    if isinstance(value, Unknown):
        return _convert_unknown(value, type)
    if kind in PRIMITIVES:
        return _convert_primitive(value, type)
    if not isinstance(value, (Seq, Map)) or isinstance(value, Seq) != (kind in SEQUENCES):
        raise _mismatch(value, kind)
    # Every instance of a module converts the same collection to the same type object.
    last: tuple[Type, Value] | None = value.memo.get("converted")
    if last is None or last[0] is not type:
        last = value.memo["converted"] = (type, _convert_collection(value, type))
    return last[1]


def _convert_primitive(value: Value, type: Type) -> Value:
    if type.kind == "bool":
        return to_bool(value)
    try:
        if type.kind == "number":
            return parse_number(value) if isinstance(value, str) else to_number(value)
        return format_number(value) if isinstance(value, Decimal) else to_string(value)
    except Undecided as undecided:
        return derived(type.kind, value, type=type, not_null=True, reason=undecided.reason)


def _convert_unknown(value: Unknown, type: Type) -> Value:
    have, kind = value.type.kind, type.kind
    family = next(kinds for kinds in (PRIMITIVES, SEQUENCES, MAPPINGS) if kind in kinds)
    if have != "any" and (have not in family or {have, kind} == {"number", "bool"}):
        raise _mismatch(value, kind)
    target = without_defaults(type)
    if target.element and target.element.kind == "any" and have != "any":
        target = Type(kind, unify(parts_of(value.type)) or ANY)
    if target == value.type and target == type:
        return value
    if kind in PRIMITIVES:
        return Unknown(value.symbol, value.reasons, target, value.not_null)
    length = len(parts_of(value.type)) if have in ("tuple", "object") else value.length
    if kind in ("list", "map") and not any(parts_of(part) for part in parts_of(type)):
        return replace(value, type=target, length=length)
    if kind == "set" and have != "set" and length is not None and length > 1:
        length = None
    return derived(("convert", type), value, type=target, not_null=value.not_null, length=length)


def _convert_collection(value: Seq | Map, type: Type) -> Value:
    summary = summarise(value)
    if summary.size + summary.characters // _CHARACTERS_PER_VALUE > MAX_VALUES:
        target = without_defaults(type)
        return derived(("convert", type), value, type=target, reason=TOO_MANY_VALUES)
    if isinstance(value, Map):
        if type.kind == "object":
            return _convert_object(value, type)
        items, element = _convert_elements(value.items.values(), value.element, type)
        return Map(dict(zip(value.items, items, strict=True)), "map", element)
    if type.kind == "tuple":
        if value.kind != "tuple" or len(value.items) != len(type.items):
            raise _mismatch(value, f"tuple of {len(type.items)}")
        return Seq(tuple(map(convert, value.items, type.items)))
    items, element = _convert_elements(value.items, value.element, type)
    if type.kind == "set":
        return make_set(items, element)
    if value.kind == "set" and not is_known(value) and len(items) > 1:
        # Its members may yet turn out equal, and their order is open.
        return derived("tolist", value, type=Type("list", element), not_null=True)
    return Seq(tuple(items), "list", element)


def _convert_elements(
    values: Iterable[Value], had: Type, type: Type
) -> tuple[Sequence[Value], Type]:
    wanted = type.element or ANY
    items = [convert(item, wanted) for item in values]
    if not has_any(wanted):
        return items, without_defaults(wanted)
    if not items:
        return items, had if wanted.kind == "any" else without_defaults(wanted)
    return unify_values(items)


def _convert_object(value: Map, type: Type) -> Value:
    items: dict[str, Value] = {}
    for name, wanted, optional, default in type.fields:
        if not optional and name not in value.items:
            raise EvalError(f'attribute "{name}" is required')
        item = value.items.get(name)
        if isinstance(item, Unknown) and default is not None and not item.not_null:
            item = derived("default", item, default, type=item.type, not_null=True)
        items[name] = convert(default if item is None else item, wanted)
    return Map(items)


def unify_values(values: Sequence[Value]) -> tuple[Sequence[Value], Type]:
    """Return the values converted to their common type, and that type. Raises `EvalError`."""
    types = [type_of(value) for value in values]
    common = unify(types)
    if common is None:
        raise EvalError("all elements must have the same type")
    pairs = zip(values, types, strict=True)
    return [value if had == common else convert(value, common) for value, had in pairs], common


def make_set(values: Iterable[Value], element: Type = ANY) -> Value:
    """Return a set of values of one type. A mark on any of them moves to the set."""
    items = list(values)
    strings = {item for item in items if isinstance(item, str)}
    if all(isinstance(item, str) for item in items):
        return Seq(tuple(sorted(strings)), "set", type_of("") if items else element)
    whole = Seq(tuple(items))
    if summarise(whole).sensitive:
        return Sensitive(make_set(map(unmark, items), element))
    unique = {symbol_of(item): item for item in items if is_known(item)}
    members = [*unique.values(), *(item for item in items if not is_known(item))]
    return Seq(tuple(sorted(members, key=_set_order)), "set", element)


def _set_order(value: Value) -> tuple[int, Any]:
    if value is None:
        return (5, "")
    if isinstance(value, Unknown):
        return (4, "")
    if isinstance(value, str):
        return (1, value)
    return (2, value) if isinstance(value, (int, Decimal)) else (3, _sort_text(value))


def _sort_text(value: Value) -> str:
    """Return the text by which Terraform orders the collections in a set."""
    match value:
        case str():
            return go_quote(value)
        case bool():
            return "T" if value else "F"
        case int() | Decimal():
            return go_number(value, "g", 10)
        case Seq():
            body = "".join(f"{_sort_text(item)};" for item in value.items)
            return f"<{body}>" if value.kind == "tuple" else f"[{body}]"
        case Map(kind="object"):
            return f"<{''.join(f'{_sort_text(value.items[key])};' for key in sorted(value.items))}>"
        case Map():
            keys = sorted(value.items)
            return f"{{{''.join(f'{go_quote(k)}:{_sort_text(value.items[k])};' for k in keys)}}}"
    return "~" if value is None else "?"
