"""Strings and numbers spelled as Go spells them, where that shows in Terraform's results."""

from __future__ import annotations

from decimal import Context, Decimal

from pipeline.terraform.values.model import Number
from pipeline.terraform.values.numbers import UNLIMITED, as_float

_ESCAPES = dict(zip('\a\b\f\n\r\t\v"\\', 'abfnrtv"\\', strict=True))


def go_quote(text: str) -> str:
    """Return the text as Go's `%q` prints it."""
    if text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    return f'"{"".join(map(_escape, text))}"'


def _escape(character: str) -> str:
    if character in _ESCAPES:
        return "\\" + _ESCAPES[character]
    if character.isprintable():
        return character
    code = ord(character)
    if code < 0x80:
        return f"\\x{code:02x}"
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def go_number(number: Number, verb: str, precision: int | None) -> str:
    """Return a number as Go's `%e`, `%f` or `%g` prints it.

    Without a precision, the fewest digits that identify the number.
    """
    if verb == "g" and type(number) is int and abs(number) < 10 ** (precision or 1):
        return str(number)
    exact = Decimal(number) if precision is None else _binary_value(number)
    if verb == "f":
        return format(exact, f".{precision}f")
    if verb == "e":
        return _scientific(exact, f".{precision}e")
    digits = UNLIMITED if precision is None else Context(prec=max(precision, 1))
    short = exact.normalize(digits)
    shown = len(short.as_tuple().digits)
    limit = max(precision or 1, 1)
    if precision is None:
        limit = 6
    elif limit > shown and shown >= short.adjusted() + 1:
        limit = shown
    return format(short, "f") if -4 <= short.adjusted() < limit else _scientific(short, "e")


def _binary_value(number: Number) -> Decimal:
    value = as_float(number)
    places = value.denominator.bit_length() - 1
    return Decimal(value.numerator * 5**places).scaleb(-places, UNLIMITED)


def _scientific(number: Decimal, layout: str) -> str:
    mantissa, _, exponent = format(number, layout).partition("e")
    return f"{mantissa}e{int(exponent) if number else 0:+03d}"
