"""Numeric functions."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from functools import reduce

from pipeline.terraform.functions.lists import sequence
from pipeline.terraform.functions.registry import function, whole
from pipeline.terraform.values.conversion import to_number
from pipeline.terraform.values.model import ANY, NUMBER, Cause, EvalError, Number, Undecided, Value
from pipeline.terraform.values.numbers import MAX_EXPONENT, calculate, from_decimal

_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_LOG_TERMS = (
    (0.1479819860511658591, 0.1818357216161805012, 0.2857142874366239149, 0.6666666666666735130),
    (0.1531383769920937332, 0.2222219843214978396, 0.3999999999940941908),
)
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
    """Return a result computed in 64 bits, as Terraform does for powers and logarithms."""
    try:
        result = compute()
    except OverflowError:
        result = math.inf
    except (ValueError, ZeroDivisionError):
        raise Undecided(Cause.UNSUPPORTED, "a result that is not a finite number") from None
    # Past this Terraform prints one number and calculates with another.
    if not abs(result) <= 2**53:
        raise Undecided(Cause.LIMIT, "a power beyond 2^53")
    return from_decimal(Decimal(repr(result)))


def _power(base: float, exponent: float) -> float:
    """Return a power, by repeated squaring, to round as Go does."""
    if abs(exponent) == 0.5:
        result = math.sqrt(base)
    elif exponent.is_integer():
        result = 1.0
        for bit in reversed(f"{int(abs(exponent)):b}"):
            result, base = result * base if bit == "1" else result, base * base
    else:
        raise Undecided(Cause.UNSUPPORTED, "pow() with a fractional exponent")
    return 1 / result if exponent < 0 else result


def _logarithm(number: float) -> float:
    """Return a logarithm by fdlibm's method, as in Go: the last bit decides `ceil(log(9, 3))`."""
    if not 0 < number < math.inf:
        raise ValueError
    mantissa, exponent = math.frexp(number)
    if mantissa < math.sqrt(2) / 2:
        mantissa, exponent = mantissa * 2, exponent - 1
    excess = mantissa - 1
    ratio = excess / (2 + excess)
    square = ratio * ratio
    fourth = square * square
    odd, even = (reduce(lambda total, c: c + fourth * total, terms) for terms in _LOG_TERMS)
    half = 0.5 * excess * excess
    tail = ratio * (half + (square * odd + fourth * even)) + exponent * _LN2_LOW
    return exponent * _LN2_HIGH - ((half - tail) - excess)


@function("pow", NUMBER, NUMBER, returns=NUMBER)
def _pow(base: Number, exponent: Number) -> Value:
    return _in_floats(lambda: _power(float(base), float(exponent)))


@function("log", NUMBER, NUMBER, returns=NUMBER)
def _log(number: Number, base: Number) -> Value:
    return _in_floats(lambda: _logarithm(float(number)) / _logarithm(float(base)))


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
