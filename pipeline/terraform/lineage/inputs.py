"""Shapes of what enters a module from elsewhere: variables, and data decoded from files."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property

from pipeline.terraform.lineage.budget import spend
from pipeline.terraform.lineage.marks import (
    IN_SET,
    NO_MARKS,
    FromElement,
    Listed,
    LookedUp,
    Marks,
    Origin,
    Position,
    TakenAt,
    as_doubtful,
    lifted,
    taints,
)
from pipeline.terraform.lineage.orders import sorted_marks
from pipeline.terraform.lineage.shapes import (
    ANYTHING,
    NOTHING,
    NULL,
    STRING,
    AttributeShapes,
    Contents,
    Shape,
    TupleItems,
    either,
)
from pipeline.terraform.values.model import ANY, Map, Sensitive, Seq, Type, Value

_KINDS = {"tuple": "list", "object": "map"}
_MAX_DIGITS = 15
_REPORTED_IN_CALLER = (FromElement, LookedUp, Listed, TakenAt)


def variable(type_: Type, given: Shape, origin: Origin) -> Shape:
    """Return any value of the type. What was `given` lends its marks and origins, but no bounds."""
    kind = given.kind if type_.kind == "any" else _KINDS.get(type_.kind, type_.kind)
    marks = given.marks
    if kind == "set" and given.kind != "set":
        marks = sorted_marks(marks, given) | lifted(given.contents.marks, IN_SET)
    shape = Shape(
        "any" if kind == "null" else kind,
        marks,
        high=1 if kind == "bool" else math.inf,
        sources=(given, origin),
        loops=given.loops,
        exact=type_.kind != "any",
        not_null=given.not_null,
    )
    if kind not in ("string", "number", "bool"):
        shape.contents = _Declared(type_, given, origin)
    return shape


class _Declared(Contents):
    """The contents of a variable, as its type constraint and its assigned values describe them."""

    def __init__(self, type_: Type, given: Shape, origin: Origin) -> None:
        self._type, self._given, self._origin = type_, given, origin
        self._fields: dict[str, Shape] = {}

    def field(self, name: str) -> Shape | None:
        if name not in self._fields:
            declared = next((field for field in self._type.fields if field.name == name), None)
            if self._type.kind == "object" and declared is None:
                return None
            type_ = declared.type if declared else self._type.element or ANY
            origin = replace(
                self._origin,
                name=f"{self._origin.name}.{name}",
                is_required=declared is not None and not declared.optional,
            )
            self._fields[name] = variable(type_, self._given.attribute(name) or NOTHING, origin)
        return self._fields[name]

    def item(self, index: int) -> Shape:
        if 0 <= index < len(self._type.items):
            return variable(self._type.items[index], self._given.item(index), self._origin)
        return self.element

    @cached_property
    def element(self) -> Shape:
        if self._type.fields:
            return either(self.field(field.name) or NOTHING for field in self._type.fields)
        origin = replace(self._origin, name=f"{self._origin.name}[*]")
        return variable(self._type.element or ANY, self._given.element, origin)

    @cached_property
    def key(self) -> Shape:
        return STRING.marked(self._given.key.marks if self._given.kind == "map" else ())

    @cached_property
    def names(self) -> frozenset[str] | None:
        if self._type.kind == "object":
            return frozenset(field.name for field in self._type.fields)
        return None if self._given.kind == "null" else self._given.contents.names

    @cached_property
    def marks(self) -> Marks:
        return self._given.contents.marks


def caller_marks(marks: Marks) -> Marks:
    """Return what still matters of a caller's marks inside the module it calls."""
    kept = frozenset(mark for mark in marks if type(mark) not in _REPORTED_IN_CALLER)
    return as_doubtful(kept - taints(kept, "gap"))


def example_marks(marks: Marks) -> Marks:
    """Return the same for a caller that only tries the module out, less its own positions."""
    return frozenset(mark for mark in caller_marks(marks) if type(mark) is not Position)


def scalar(value: str | bool | int | Decimal | None) -> Shape:
    if value is None:
        return NULL
    if isinstance(value, bool):
        return Shape("bool", low=value, high=value, not_null=True)
    if not isinstance(value, str):
        number = float(value) if abs(value) < 10**_MAX_DIGITS else math.inf
        return Shape("number", low=number, high=number, not_null=True)
    shape = Shape("string", text=value, not_null=True)
    if len(value) < _MAX_DIGITS and value.isascii() and value.removeprefix("-").isdigit():
        shape.low = shape.high = int(value)
    return shape


def written(contents: Contents, kind: str, length: int, origin: Origin) -> Shape:
    """Return a collection whose elements someone has listed."""
    return Shape(
        kind,
        low=length,
        high=length,
        contents=contents,
        sources=(origin,),
        growable=True,
        not_null=True,
    )


def decoded(value: Value, origin: Origin) -> Shape:
    """Return the shape of a known value that is written at `origin`."""
    spend(1)
    match value:
        case Seq():
            kind = "set" if value.kind == "set" else "list"
            return written(_DecodedItems(value, origin), kind, len(value.items), origin)
        case Map():
            return written(_DecodedFields(value, origin), "map", len(value.items), origin)
        case Sensitive():
            return decoded(value.value, origin)
        case str() if is_delimited(value):
            return replace(scalar(value), sources=(origin,))
        case str() | bool() | int() | Decimal() | None:
            return scalar(value)
    return ANYTHING


class _DecodedItems(TupleItems):
    """A decoded list, opened only when read: a data file can be large, more so with aliases."""

    def __init__(self, value: Seq, origin: Origin) -> None:
        self._value, self._origin, self.marks = value, origin, NO_MARKS

    @cached_property
    def items(self) -> Sequence[Shape]:  # type: ignore[override]
        return [decoded(item, _step(self._origin, at)) for at, item in enumerate(self._value.items)]


class _DecodedFields(AttributeShapes):
    def __init__(self, value: Map, origin: Origin) -> None:
        self._value, self._origin, self.marks = value, origin, NO_MARKS
        self._others = self._keys = ()

    @cached_property
    def _fields(self) -> Mapping[str, Shape]:  # type: ignore[override]
        items = self._value.items
        return {key: decoded(item, _step(self._origin, key)) for key, item in items.items()}


def is_delimited(text: str) -> bool:
    """Return whether the text may be a list waiting for `split`."""
    return ("," in text or "\n" in text) and bool(text.strip(", \r\n"))


def _step(origin: Origin, step: str | int) -> Origin:
    name = f"{origin.name}.{step}" if isinstance(step, str) else f"{origin.name}[{step}]"
    place = (origin.repo, origin.path, origin.line)
    return Origin(origin.kind, name, *place, origin.node, (*origin.steps, step), origin.module)


def assigned_shape(values: Sequence[Shape]) -> Shape:
    """Return what defaults, callers and variable files say together. One list makes it a list."""
    given = either(values)
    if given.kind in ("any", "set"):
        filled = {value.kind for value in values if value.high > 0}
        kinds = filled - {"any"} or {value.kind for value in values}
        if "list" in kinds:
            return replace(given, kind="list", exact=False)
    return given
