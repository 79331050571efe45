"""Numeric functions."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from functools import reduce

from pipeline.terraform.convert import to_number
from pipeline.terraform.functions.lists import sequence
from pipeline.terraform.functions.registry import function, whole
from pipeline.terraform.numbers import MAX_EXPONENT, calculate, from_decimal
from pipeline.terraform.values import ANY, NUMBER, Cause, EvalError, Number, Undecided, Value

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"


@function("abs", NUMBER, returns=NUMBER)
def _abs(number: Number) -> Value:
    return number.copy_abs() if isinstance(number, Decimal) else abs(number)


@function("ceil", NUMBER, returns=NUMBER)
def _ceil(number: Number) -> Value:
    return math.ceil(from_decimal(Decimal(number)))


@function("floor", NUMBER, returns=NUMBER)
def _floor(number: Number) -> Value:
    return math.floor(from_decimal(Decimal(number)))


@function("signum", NUMBER, returns=NUMBER)
def _signum(number: Number) -> Value:
    return (whole(number) > 0) - (number < 0)


@function("min", NUMBER, rest=NUMBER, returns=NUMBER)
def _min(*numbers: Number) -> Value:
    return min(numbers)


@function("max", NUMBER, rest=NUMBER, returns=NUMBER)
def _max(*numbers: Number) -> Value:
    return max(numbers)


@function("sum", ANY, returns=NUMBER)
def _sum(collection: Value) -> Value:
    numbers = [to_number(item) for item in sequence(collection, sets=True).items]
    if not numbers:
        raise EvalError("the list is empty")
    return reduce(lambda total, number: calculate("+", total, number), numbers)


def _in_floats(compute: Callable[[], float]) -> Value:
    """Terraform computes powers and logarithms in 64 bits."""
    try:
        return from_decimal(Decimal(repr(compute())))
    except OverflowError:
        raise Undecided(Cause.LIMIT, "a power too large for a 64-bit float") from None
    except (ValueError, ZeroDivisionError):
        raise Undecided(Cause.UNSUPPORTED, "a result that is not a finite number") from None


@function("pow", NUMBER, NUMBER, returns=NUMBER)
def _pow(base: Number, exponent: Number) -> Value:
    return _in_floats(lambda: math.pow(base, exponent))


@function("log", NUMBER, NUMBER, returns=NUMBER)
def _log(number: Number, base: Number) -> Value:
    return _in_floats(lambda: math.log(number) / math.log(base))


@function("parseint", ANY, NUMBER, returns=NUMBER)
def _parseint(text: Value, base: Number) -> Value:
    if not isinstance(text, str):
        raise EvalError("a string is required")
    if not 2 <= whole(base) <= len(_DIGITS):
        raise EvalError(f"the base must be from 2 to {len(_DIGITS)}")
    if len(text) > MAX_EXPONENT:
        raise Undecided(Cause.LIMIT, f"a number of more than {MAX_EXPONENT} digits")
    digits = text[1:] if text.startswith(("+", "-")) else text
    places = [_DIGITS.find(digit) for digit in (digits.lower() if base <= 36 else digits)]
    if not places or not all(0 <= place < base for place in places):
        raise EvalError("the string is not a whole number in that base")
    number = reduce(lambda total, place: total * int(base) + place, places)
    return -number if text.startswith("-") else number
