"""Attributes, elements and iteration, for values and for what is not evaluated yet."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeAlias

from pipeline.terraform.evaluation.meter import Meter
from pipeline.terraform.evaluation.symbols import stand_in
from pipeline.terraform.values.conversion import to_number, to_string
from pipeline.terraform.values.model import (
    ANY,
    EvalError,
    Map,
    Sensitive,
    Seq,
    Type,
    Unknown,
    Value,
)
from pipeline.terraform.values.types import PRIMITIVES
from pipeline.terraform.values.unknowns import derived, is_known, mark, reasons_in


class Lazy(ABC):
    """A namespace, block or instance, whose parts are evaluated only when they are read."""

    __slots__ = ()

    @abstractmethod
    def attribute(self, name: str) -> Operand: ...

    @abstractmethod
    def force(self) -> Value: ...

    def element(self, key: Value) -> Operand | None:
        """What the key selects, or None to look it up in the whole value."""
        return None

    def entries(self) -> Sequence[tuple[Value, Operand]] | None:
        """Keys and instances, or None to iterate over the whole value."""
        return None

    def splatted(self) -> Sequence[Operand] | Lazy | None:
        """The elements under `[*]`, one that stands for all of them, or None as above."""
        return None


Operand: TypeAlias = Value | Lazy


class Handle(str):
    """The symbol of an object that we cannot list in full, but whose parts can still be read."""

    target: Lazy


def with_handle(unknown: Unknown, target: Lazy) -> Unknown:
    symbol = Handle(repr(unknown.symbol))
    symbol.target = target
    return Unknown(symbol, unknown.reasons, not_null=True)


def force(subject: Operand) -> Value:
    return subject.force() if isinstance(subject, Lazy) else subject


def reopen(subject: Operand) -> Operand:
    if type(subject) is Unknown and type(subject.symbol) is Handle:
        return subject.symbol.target
    return subject


def split_mark(value: Value) -> tuple[Value, bool]:
    """The value without its outermost mark, and whether it had one."""
    return (value.value, True) if type(value) is Sensitive else (value, False)


def attribute(subject: Operand, name: str, meter: Meter) -> Operand:
    if type(subject) is Map:
        if name not in subject.items:
            raise EvalError(f'there is no attribute named "{name}"')
        return subject.items[name]
    subject = reopen(subject)
    if isinstance(subject, Lazy):
        return subject.attribute(name)
    if isinstance(subject, Sensitive):
        return mark(force(attribute(subject.value, name, meter)))
    if isinstance(subject, Unknown):
        return _part_of_unknown(subject, name, meter)
    raise EvalError(f'{describe(subject)} has no attribute "{name}"')


def index(subject: Operand, key: Value, meter: Meter) -> Operand:
    if type(key) is Sensitive:
        try:
            return mark(force(index(subject, key.value, meter)))
        except EvalError:
            raise EvalError("a sensitive key selects no element") from None
    if key is None:
        raise EvalError("an index cannot be null")
    subject = reopen(subject)
    if isinstance(subject, Lazy):
        found = subject.element(key)
        if found is not None:
            return found
        subject = subject.force()
    if isinstance(subject, Sensitive):
        return mark(force(index(subject.value, key, meter)))
    if isinstance(subject, Unknown):
        return _part_of_unknown(subject, key, meter)
    if not isinstance(subject, Seq | Map) or subject.kind == "set":
        raise EvalError(f"{describe(subject)} cannot be indexed")
    if isinstance(key, Unknown):
        if not subject.items:
            raise EvalError("the collection is empty")
        meter.may_fail = True
        return stand_in("index", (subject, key), key.reasons)
    if isinstance(subject, Map):
        return attribute(subject, to_string(key), meter)
    return subject.items[position(key, len(subject.items))]


def position(key: Value, length: int) -> int:
    number = key if type(key) is int else to_number(key)
    if not isinstance(number, int) or number < 0:
        raise EvalError("an index must be a whole number that is not negative")
    if number >= length:
        raise EvalError(f"index {number} is past the end of {length} element(s)")
    return number


def _part_of_unknown(whole: Unknown, key: Value, meter: Meter) -> Unknown:
    if whole.type.kind in (*PRIMITIVES, "set"):
        raise EvalError(f"a {whole.type.kind} has no attributes or indexes")
    meter.may_fail = True
    return derived("index", whole, key, type=_part_type(whole.type, key))


def _part_type(whole: Type, key: Value) -> Type:
    return whole.element or next((field.type for field in whole.fields if field.name == key), ANY)


def entries(
    collection: Operand, in_order: bool = True
) -> Sequence[tuple[Value, Operand]] | Unknown:
    """Keys and elements in Terraform's order, or an unknown where even those are not known."""
    collection = reopen(collection)
    if isinstance(collection, Lazy):
        found = collection.entries()
        if found is not None:
            return found
        collection = collection.force()
    if isinstance(collection, Map):
        return [(key, collection.items[key]) for key in sorted(collection.items)]
    if isinstance(collection, Seq):
        if collection.kind != "set":
            return list(enumerate(collection.items))
        if in_order and len(collection.items) > 1 and not is_known(collection):
            return stand_in("order", (collection,), reasons_in(collection), Type("set", ANY))
        return [(item, item) for item in collection.items]
    if isinstance(collection, Unknown) and collection.type.kind not in PRIMITIVES:
        return collection
    raise EvalError(f"{describe(collection)} cannot be iterated over")


def typical_entry(collection: Unknown, nesting: int) -> tuple[Unknown, Unknown]:
    """A key and element that stand for all. `nesting` keeps loops over one collection apart."""
    element = derived("element", collection, nesting, type=collection.type.element or ANY)
    key = element if collection.type.kind == "set" else derived("key", collection, nesting)
    return key, element


def describe(value: Value) -> str:
    match value:
        case None:
            return "null"
        case Sensitive():
            return describe(value.value)
        case Seq() | Map():
            return "an object" if value.kind == "object" else f"a {value.kind}"
        case Unknown():
            return f"a {value.type.kind}"
        case bool():
            return "a bool"
    return "a string" if isinstance(value, str) else "a number"
