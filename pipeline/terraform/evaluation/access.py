"""Attributes, elements and iteration, for values and for what is not evaluated yet."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import TypeAlias

from pipeline.terraform.evaluation.meter import Meter
from pipeline.terraform.evaluation.symbols import unknown_result
from pipeline.terraform.values.conversion import to_number, to_string
from pipeline.terraform.values.model import (
    ANY,
    Cause,
    EvalError,
    Map,
    NoAttribute,
    Reason,
    Sensitive,
    Seq,
    Type,
    Unknown,
    Value,
)
from pipeline.terraform.values.types import PRIMITIVES
from pipeline.terraform.values.unknowns import derived, is_known, mark, reasons_in


class Lazy:
    """A namespace, block or instance, whose parts are evaluated only when they are read.

    It is no `ABC`, for which `isinstance` is slow.
    """

    __slots__ = ()

    @abstractmethod
    def attribute(self, name: str) -> Operand: ...

    @abstractmethod
    def force(self) -> Value: ...

    def element(self, key: Value) -> Operand | None:
        """Return what the key selects, or None to look it up in the whole value."""
        return None

    def entries(self) -> Sequence[tuple[Value, Operand]] | None:
        """Return keys and instances, or None to iterate over the whole value."""
        return None

    def splatted(self) -> Sequence[Operand] | Lazy | None:
        """Return the elements under `[*]`, one for all of them, or None to use the whole value."""
        return None


Operand: TypeAlias = Value | Lazy


class Handle(str):
    """The symbol of an object that we cannot list in full, but whose parts can still be read."""

    target: Lazy


def with_handle(unknown: Unknown, target: Lazy) -> Unknown:
    symbol = Handle(repr(unknown.symbol))
    symbol.target = target
    return Unknown(symbol, unknown.reasons, not_null=True)


def force(operand: Operand) -> Value:
    return operand.force() if isinstance(operand, Lazy) else operand


def reopen(operand: Operand) -> Operand:
    """Return the block or instance behind an unknown that has a Handle, or else the operand."""
    if type(operand) is Unknown and type(operand.symbol) is Handle:
        return operand.symbol.target
    return operand


def split_mark(value: Value) -> tuple[Value, bool]:
    """Return the value without its outermost mark, and whether it had one."""
    return (value.value, True) if type(value) is Sensitive else (value, False)


def attribute(operand: Operand, name: str, meter: Meter) -> Operand:
    if type(operand) is Map:
        if name not in operand.items:
            raise NoAttribute(f'there is no attribute named "{name}"', operand, name)
        return operand.items[name]
    operand = reopen(operand)
    if isinstance(operand, Lazy):
        return operand.attribute(name)
    if isinstance(operand, Sensitive):
        return mark(force(attribute(operand.value, name, meter)))
    if isinstance(operand, Unknown):
        return _part_of_unknown(operand, name, meter)
    raise NoAttribute(f'{describe(operand)} has no attribute "{name}"', operand, name)


def index(operand: Operand, key: Value, meter: Meter) -> Operand:
    if type(key) is Sensitive:
        try:
            return mark(force(index(operand, key.value, meter)))
        except EvalError:
            raise EvalError("a sensitive key selects no element") from None
    if key is None:
        raise EvalError("an index cannot be null")
    operand = reopen(operand)
    if isinstance(operand, Lazy):
        found = operand.element(key)
        if found is not None:
            return found
        operand = operand.force()
    if isinstance(operand, Sensitive):
        return mark(force(index(operand.value, key, meter)))
    if isinstance(operand, Unknown):
        return _part_of_unknown(operand, key, meter)
    if not isinstance(operand, Seq | Map) or operand.kind == "set":
        raise EvalError(f"{describe(operand)} cannot be indexed")
    if isinstance(key, Unknown):
        if not operand.items:
            raise EvalError("the collection is empty")
        meter.may_fail = True
        return unknown_result("index", (operand, key), key.reasons)
    if isinstance(operand, Map):
        # Unlike an attribute's name, a key is a value, and is not quoted.
        if (name := to_string(key)) not in operand.items:
            raise EvalError("the key selects no element")
        return operand.items[name]
    return operand.items[position(key, len(operand.items))]


def position(key: Value, length: int) -> int:
    """Return the key as an index into so many elements. Raises EvalError if it is none."""
    number = key if type(key) is int else to_number(key)
    if not isinstance(number, int) or number < 0:
        raise EvalError("an index must be a whole number that is not negative")
    if number >= length:
        raise EvalError(f"the index is past the end of {length} element(s)")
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
    """Return keys and elements in order, or an unknown where even those are not known."""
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
            reasons = reasons_in(collection)
            if not any(isinstance(item, Unknown) for item in collection.items):
                # Terraform visits such elements, and can use their known parts. We lack the order.
                reasons |= {Reason(Cause.UNSUPPORTED, "the order of a set with unknown parts")}
            return unknown_result("order", (collection,), reasons, Type("set", ANY))
        return [(item, item) for item in collection.items]
    if isinstance(collection, Unknown) and collection.type.kind not in PRIMITIVES:
        return collection
    raise EvalError(f"{describe(collection)} cannot be iterated over")


def typical_entry(collection: Unknown, nesting: int) -> tuple[Unknown, Unknown]:
    """Return a key and element that stand for all.

    `nesting` keeps loops over one collection apart.
    """
    element = derived("element", collection, nesting, type=collection.type.element or ANY)
    key = element if collection.type.kind == "set" else derived("key", collection, nesting)
    return key, element


def describe(value: Value) -> str:
    """Return the kind of the value as a message names it: "a string", "an object"."""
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
