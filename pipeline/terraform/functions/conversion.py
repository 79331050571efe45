"""Functions that change a value's type or its marks."""

from __future__ import annotations

from functools import partial

from pipeline.terraform.convert import convert
from pipeline.terraform.functions.registry import Nullable, Pending, function
from pipeline.terraform.unknowns import mark, peel
from pipeline.terraform.values import (
    ANY,
    BOOL,
    NUMBER,
    STRING,
    Sensitive,
    Type,
    Unknown,
    Value,
)

_any_value = partial(function, needs="nothing", marks="own", nullable=True, walks=False)

for _type in (STRING, NUMBER, BOOL, Type("list", ANY), Type("set", ANY), Type("map", ANY)):
    _any_value(f"to{_type.kind}", Nullable(ANY))(partial(convert, type=_type))

_any_value("sensitive", Nullable(ANY))(mark)
_any_value("nonsensitive", Nullable(ANY))(peel)

# Ephemeral values come from providers, so what is wholly known holds none.
function("ephemeralasnull", Nullable(ANY), marks="own", nullable=True)(lambda value: value)


@_any_value("issensitive", Nullable(ANY), returns=BOOL)
def _issensitive(value: Value) -> Value:
    if isinstance(value, Unknown):
        raise Pending
    return isinstance(value, Sensitive)
