"""Functions that change a value's type or its marks."""

from __future__ import annotations

from functools import partial

from pipeline.terraform.functions.registry import Nullable, Pending, function
from pipeline.terraform.values.conversion import convert, to_string
from pipeline.terraform.values.model import (
    ANY,
    BOOL,
    NUMBER,
    STRING,
    Cause,
    EvalError,
    Map,
    Sensitive,
    Seq,
    Type,
    Unknown,
    Value,
)
from pipeline.terraform.values.types import PRIMITIVES
from pipeline.terraform.values.unknowns import is_known, mark, peel, reasons_in

_any_value = partial(function, needs="nothing", marks="own", nullable=True, walks=False)

for _type in (STRING, NUMBER, BOOL, Type("list", ANY), Type("set", ANY), Type("map", ANY)):
    _any_value(f"to{_type.kind}", Nullable(ANY))(partial(convert, type=_type))

_any_value("sensitive", Nullable(ANY))(mark)
_any_value("nonsensitive", Nullable(ANY))(peel)


@_any_value("ephemeralasnull", Nullable(ANY), walks=True)
def _ephemeralasnull(value: Value) -> Value:
    """Evaluation makes each ephemeral value an unknown, so that it can be found again here."""
    causes = {reason.cause for reason in reasons_in(value)}
    if Cause.EPHEMERAL not in causes:
        return value
    match value:
        case Sensitive(inner):
            return mark(_ephemeralasnull(inner))
        case Seq(items, "tuple" | "list"):
            return Seq(tuple(map(_ephemeralasnull, items)), value.kind, value.element)
        case Map(members):
            nulled = {key: _ephemeralasnull(member) for key, member in members.items()}
            return Map(nulled, value.kind, value.element)
        case Unknown() if len(causes) > 1 and value.type.kind not in PRIMITIVES:
            raise Pending
    return None


@_any_value("issensitive", Nullable(ANY), returns=BOOL)
def _issensitive(value: Value) -> Value:
    if isinstance(value, Unknown):
        raise Pending
    return isinstance(value, Sensitive)


# Terraform 0.15 removed these two, but older code and history still call them.
@_any_value("list", rest=Nullable(ANY))
def _list(*items: Value) -> Value:
    return convert(Seq(items), Type("list", ANY))


@function("map", rest=Nullable(ANY), needs="nothing")
def _map(*items: Value) -> Value:
    if len(items) % 2:
        raise EvalError("an even number of arguments is required")
    if not all(map(is_known, items[::2])):
        raise Pending(Type("map", ANY))
    pairs = zip(map(to_string, items[::2]), items[1::2], strict=True)
    return convert(Map(dict(pairs)), Type("map", ANY))
