"""Terraform's numbers: binary floats with 512 bits of mantissa.

A fraction is held as the shortest `Decimal` that reads back as the same float, which is also how
Terraform prints it. Arithmetic recovers the float, so rounding errors match Terraform's.
"""

from __future__ import annotations

import re
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from fractions import Fraction

from pipeline.terraform.values.model import Cause, EvalError, Number, Undecided

MANTISSA_BITS = 512
MAX_EXPONENT = 1000
EXACT = 1 << MANTISSA_BITS
UNLIMITED = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)

_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_EXOTIC = re.compile(r"[+-]?(?:[iI]nf|[0-9.]+[pP][+-]?[0-9]+)")
# 512 bits are 154 digits, so any spelling shorter than 150 shows up as trailing zeros there.
_PRECISIONS = [Context(prec=digits) for digits in range(150, 158)]


def _too_large() -> Undecided:
    return Undecided(Cause.LIMIT, f"a number with an exponent beyond {MAX_EXPONENT}")


def _rounded(exact: Fraction) -> Fraction:
    top, bottom = abs(exact.numerator), exact.denominator
    exponent = top.bit_length() - bottom.bit_length()
    if abs(exact) >= Fraction(2) ** exponent:
        exponent += 1
    unit = Fraction(2) ** (exponent - MANTISSA_BITS)
    return round(exact / unit) * unit


def as_float(number: Number) -> Fraction:
    """Return the exact value of the binary float that Terraform holds."""
    if isinstance(number, Decimal) and abs(number.adjusted()) > MAX_EXPONENT:
        raise _too_large()
    return _rounded(Fraction(number))


def from_fraction(exact: Fraction) -> Number:
    value = _rounded(exact)
    if value.denominator == 1 and abs(value) < EXACT:
        return value.numerator
    top, bottom = Decimal(value.numerator), Decimal(value.denominator)
    for context in _PRECISIONS:
        spelled = context.divide(top, bottom).normalize(context)
        if as_float(spelled) == value:
            break
    return int(spelled) if spelled == int(spelled) else spelled


def from_decimal(number: Decimal) -> Number:
    if not number.is_finite():
        raise Undecided(Cause.UNSUPPORTED, "an infinite number")
    if number and abs(number.adjusted()) > MAX_EXPONENT:
        raise _too_large()
    if len(number.as_tuple().digits) >= _PRECISIONS[0].prec:
        return from_fraction(Fraction(number))
    return int(number) if number == int(number) else number


def parse_number(text: str) -> Number:
    if text.isascii() and text.isdigit() and len(text) < 100:
        return int(text)
    if _NUMBER.fullmatch(text):
        if len(text) > 4 * MAX_EXPONENT or len(text.lower().partition("e")[2]) > 8:
            raise _too_large()
        return from_decimal(Decimal(text))
    if _EXOTIC.fullmatch(text):
        raise Undecided(Cause.UNSUPPORTED, "an infinite number or a binary exponent")
    raise EvalError("a number is required")


def format_number(number: Number) -> str:
    if type(number) is int and -EXACT < number < EXACT:
        return str(number)
    if number and abs(Decimal(number).adjusted()) > MAX_EXPONENT:
        raise _too_large()
    text = format(Decimal(number), "f")
    return text.rstrip("0").rstrip(".") if "." in text else text


def calculate(operator: str, left: Number, right: Number) -> Number:
    """Return the result of `+`, `-`, `*`, `/` or `%`."""
    if right == 0 and operator in "/%":
        if operator == "%":
            return left
        if left == 0:
            raise EvalError("cannot divide zero by zero")
        raise Undecided(Cause.UNSUPPORTED, "division by zero")
    if type(left) is int and type(right) is int:
        whole = _calculate_whole(operator, left, right)
        if whole is not None and -EXACT < whole < EXACT:
            return whole
    a, b = as_float(left), as_float(right)
    match operator:
        case "+":
            return from_fraction(a + b)
        case "-":
            return from_fraction(a - b)
        case "*":
            return from_fraction(a * b)
        case "/":
            return from_fraction(a / b)
    return from_fraction(a - _rounded(b * int(_rounded(a / b))))


def _calculate_whole(operator: str, left: int, right: int) -> int | None:
    match operator:
        case "+":
            return left + right
        case "-":
            return left - right
        case "*":
            return left * right
        case "/":
            return None if left % right else left // right
    remainder = abs(left) % abs(right)
    return -remainder if left < 0 else remainder
