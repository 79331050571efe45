"""Operators on shapes. Numbers are intervals."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pipeline.terraform.lineage.marks import Length, Marks, Taint, Wrapped, computed
from pipeline.terraform.lineage.shapes import WILDCARD, Shape, marks_of


def number(low: float, high: float, operands: Sequence[Shape]) -> Shape:
    """Return a number within these bounds, computed from the operands."""
    return Shape(
        "number",
        computed(marks_of(operands)),
        -math.inf if math.isnan(low) else float(low),
        math.inf if math.isnan(high) else float(high),
        growable=any(operand.growable for operand in operands),
        not_null=True,
    )


def boolean(marks: Marks) -> Shape:
    """Return a bool computed from a value with these marks."""
    kept = frozenset(mark for mark in computed(marks) if type(mark) is not Length)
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
            return boolean(_compared(left, right) | _compared(right, left))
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


def _compared(side: Shape, other: Shape) -> Marks:
    """Return the marks that `side` gives `==`. Terraform can compare some unknown values."""
    if other.kind == "null" or other.high == 0:
        is_decided = side.not_null and other.kind == "null"
        marks = side.marks
    else:
        prefix, constant = (side.text or "").partition(WILDCARD)[0], other.constant
        is_decided = constant is not None and not constant.startswith(prefix)
        marks = side.all_marks
    if not is_decided:
        return marks
    return frozenset(m for m in marks if type(m) is not Taint or m.kind != "after_apply")
