"""Operators on shapes. Numbers are intervals."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pipeline.terraform.lineage.access import picks
from pipeline.terraform.lineage.marks import (
    NO_MARKS,
    Length,
    Marks,
    OneOrMany,
    Position,
    Taint,
    TakenAt,
    Wrapped,
    as_doubtful,
    computed,
    taints,
    unordered,
)
from pipeline.terraform.lineage.shapes import COLLECTIONS, WILDCARD, Shape, marks_of

_PRIMITIVES = ("string", "number", "bool")


def number(low: float, high: float, operands: Sequence[Shape]) -> Shape:
    """Return a number within these bounds, computed from the operands."""
    return Shape(
        "number",
        computed(unordered(marks_of(operands))),
        -math.inf if math.isnan(low) else float(low),
        math.inf if math.isnan(high) else float(high),
        growable=any(operand.growable for operand in operands),
        not_null=True,
    )


def boolean(marks: Marks) -> Shape:
    """Return a bool computed from a value with these marks."""
    kept = frozenset(
        m for m in computed(unordered(marks)) if type(m) not in (Length, OneOrMany, TakenAt)
    )
    return Shape("bool", kept, high=1, not_null=True)


def product(left: float, right: float) -> float:
    # A float overflows to infinity, where an int would grow without end.
    return float(left) * right if left and right else 0


def unary(operator: str, operand: Shape) -> Shape:
    if operator == "!":
        return boolean(operand.marks)
    return number(-operand.high, -operand.low, [operand])


def binary(operator: str, left: Shape, right: Shape) -> Shape:
    both = [left, right]
    match operator:
        case "+":
            return number(left.low + right.low, left.high + right.high, both)
        case "-":
            return number(left.low - right.high, left.high - right.low, both)
        case "*":
            corners = [
                product(a, b) for a in (left.low, left.high) for b in (right.low, right.high)
            ]
            return number(min(corners), max(corners), both)
        case "/":
            return number(*_quotient(left, right), both)
        case "%":
            return number(*_remainder(left, right), both).marked([Wrapped()])
        case "==" | "!=":
            matched = (
                _matched(left, right) | _matched(right, left) if operator == "==" else NO_MARKS
            )
            return boolean(_compared(left, right) | _compared(right, left) | matched)
    return boolean(left.marks | right.marks)


def _quotient(left: Shape, right: Shape) -> tuple[float, float]:
    if right.low <= 0 <= right.high:
        return (0 if min(left.low, right.low) >= 0 else -math.inf), math.inf
    corners = [a / b for a in (left.low, left.high) for b in (right.low, right.high)]
    # Infinity over infinity says nothing that the other corners do not.
    corners = [corner for corner in corners if not math.isnan(corner)]
    return min(corners, default=-math.inf), max(corners, default=math.inf)


def _remainder(left: Shape, right: Shape) -> tuple[float, float]:
    """Return the bounds of `%` on whole numbers. It keeps the sign of `left`, and `x % 0` is x."""
    largest = math.inf if right.low <= 0 <= right.high else max(-right.low, right.high, 1) - 1
    return max(min(left.low, 0), -largest), min(max(left.high, 0), largest)


def _matched(position: Shape, other: Shape) -> Marks:
    """Return the marks of `i == count.index`, which picks an element as surely as an index does."""
    own = [mark for mark in position.marks if type(mark) is Position and not mark.loop.owner]
    theirs = frozenset(m for m in other.marks if type(m) is Position and m.loop.owner)
    lists = [mark.over for mark in own if mark.how == "index" and mark.over] if theirs else []
    return frozenset(mark for over in lists for mark in picks(over, Shape("number", theirs)))


def _compared(side: Shape, other: Shape) -> Marks:
    """Return the marks that `side` gives `==`. Terraform can compare some unknown values."""
    if _is_of_another_type(side, other):
        is_decided, marks = True, side.all_marks
    elif other.kind == "null" or other.high == 0:
        is_decided = side.not_null and other.kind == "null"
        # `[]` and `{}` equal no list or map, which Terraform sees from the types alone.
        unknown = taints(side.marks, "after_apply") if other.kind in COLLECTIONS else NO_MARKS
        marks = side.marks - unknown | as_doubtful(unknown)
    else:
        prefix, constant = (side.text or "").partition(WILDCARD)[0], other.constant
        is_decided = constant is not None and not constant.startswith(prefix)
        marks = side.all_marks
    if not is_decided:
        return marks
    return frozenset(m for m in marks if type(m) is not Taint or m.kind != "after_apply")


def _is_of_another_type(side: Shape, other: Shape) -> bool:
    """Return whether `other` is a known string, number or bool, which `side` cannot be."""
    return (
        other.kind in _PRIMITIVES
        and side.kind in (*_PRIMITIVES, *COLLECTIONS)
        and side.kind != other.kind
        and side.exact
        and other.exact
        # Two values that may both turn out null may be equal, whatever their types.
        and other.not_null
        and not taints(other.marks)
    )
