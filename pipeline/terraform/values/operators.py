"""Arithmetic, comparison and logic, over unknown and sensitive operands too."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

from pipeline.terraform.values.conversion import MAX_VALUES, TOO_MANY_VALUES, convert
from pipeline.terraform.values.model import (
    BOOL,
    NUMBER,
    EvalError,
    Map,
    Sensitive,
    Seq,
    Type,
    Undecided,
    Unknown,
    Value,
)
from pipeline.terraform.values.numbers import calculate
from pipeline.terraform.values.types import kind_of, type_of, unify
from pipeline.terraform.values.unknowns import (
    derived,
    is_known,
    is_sensitive,
    mark,
    only_we_lack,
    peel,
    summarise,
    symbol_of,
    unmark,
)

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def unary(op: str, operand: Value) -> Value:
    if op == "-":
        return binary("-", 0, operand)
    if isinstance(operand, Sensitive):
        return mark(unary(op, operand.value))
    truth = _operand(operand, BOOL)
    return derived(op, truth, type=BOOL, not_null=True) if isinstance(truth, Unknown) else not truth


def binary(op: str, left: Value, right: Value) -> Value:
    if op == "==":
        return equal(left, right)
    if op == "!=":
        return unary("!", equal(left, right))
    if isinstance(left, Sensitive) or isinstance(right, Sensitive):
        return mark(binary(op, peel(left), peel(right)))
    if op in ("&&", "||"):
        return _logic(op, convert(left, BOOL), convert(right, BOOL))
    a, b = _operand(left, NUMBER), _operand(right, NUMBER)
    if not (isinstance(a, (int, Decimal)) and isinstance(b, (int, Decimal))):
        if op in _COMPARISONS:
            return _compare_bounds(op, a, b)
        return derived(op, a, b, type=NUMBER, not_null=True)
    if op in _COMPARISONS:
        return _COMPARISONS[op](a, b)
    try:
        return calculate(op, a, b)
    except Undecided as undecided:
        return derived(op, a, b, type=NUMBER, not_null=True, reason=undecided.reason)


def _operand(value: Value, type: Type) -> Value:
    if value is None:
        raise EvalError(f"{type.kind} required, but have null")
    return convert(value, type)


def _logic(op: str, left: Value, right: Value) -> Value:
    deciding = op == "||"
    if left is deciding or right is deciding:
        return deciding
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return derived(op, left, right, type=BOOL, not_null=True)
    if left is None or right is None:
        if op == "&&":
            return False
        raise EvalError("bool required, but have null")
    return not deciding


def _bounds(number: Value) -> tuple[Any, Any]:
    return number.bounds if isinstance(number, Unknown) else (number, number)


def _compare_bounds(op: str, left: Value, right: Value) -> Value:
    (left_low, left_high), (right_low, right_high) = _bounds(left), _bounds(right)
    if left_high < right_low or left_low > right_high:
        return _COMPARISONS[op](left_low, right_high)
    return derived(op, left, right, type=BOOL, not_null=True)


def equal(left: Value, right: Value) -> Value:
    """Return `==`: a bool, perhaps unknown or sensitive.

    Types count, so a list never equals a tuple.
    """
    if type(left) is str and type(right) is str:
        return left == right
    if is_sensitive(left) or is_sensitive(right):
        return mark(equal(unmark(left), unmark(right)))
    if min(summarise(left).size, summarise(right).size) > MAX_VALUES:
        return derived("==", left, right, type=BOOL, not_null=True, reason=TOO_MANY_VALUES)
    same = _same(left, right)
    return derived("==", left, right, type=BOOL, not_null=True) if same is None else same


def _same(left: Value, right: Value) -> bool | None:
    if isinstance(left, Unknown):
        return None if _may_be(left, right) else False
    if isinstance(right, Unknown):
        return _same(right, left)
    if kind_of(left) != kind_of(right):
        return False
    if isinstance(left, Map) and isinstance(right, Map):
        if left.items.keys() != right.items.keys():
            return False
        pairs = ((left.items[key], right.items[key]) for key in left.items)
        return _all_same(pairs) if left.items else _same_empty(left, right)
    if isinstance(left, Seq) and isinstance(right, Seq):
        if left.kind == "set" and left.items and right.items:
            known = is_known(left) and is_known(right)
            return symbol_of(left) == symbol_of(right) if known else None
        if len(left.items) != len(right.items):
            return False
        pairs = (pair for pair in zip(left.items, right.items, strict=True))
        return _all_same(pairs) if left.items else _same_empty(left, right)
    return left == right


def _same_empty(left: Seq | Map, right: Seq | Map) -> bool:
    return type_of(left) == type_of(right)


def _all_same(pairs: Iterable[tuple[Value, Value]]) -> bool | None:
    verdict: bool | None = True
    for left, right in pairs:
        same = _same(left, right)
        if same is False:
            return False
        if same is None and not (only_we_lack(left) and only_we_lack(right)):
            return None  # Terraform stops at the first pair that it cannot compare.
        verdict = verdict and same
    return verdict


def _may_be(unknown: Unknown, other: Value) -> bool:
    if other is None:
        return not unknown.not_null
    if isinstance(other, Unknown) or unknown.type.kind == "any":
        return True
    if unknown.type.kind != kind_of(other):
        return False
    if isinstance(other, str):
        return other.startswith(unknown.prefix)
    if isinstance(other, (Seq, Map)):
        fits = unknown.length in (None, len(other.items)) or not is_known(other)
        return fits and unify([unknown.type, type_of(other)]) is not None
    return isinstance(other, Sensitive) or unknown.bounds[0] <= other <= unknown.bounds[1]
