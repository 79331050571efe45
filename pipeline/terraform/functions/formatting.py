"""`format` and `formatlist`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from pipeline.terraform.functions.json_text import encode_json
from pipeline.terraform.functions.limits import check_characters
from pipeline.terraform.functions.lists import has_known_length
from pipeline.terraform.functions.registry import STRINGS, Nullable, Pending, function, string_list
from pipeline.terraform.functions.strings import graphemes
from pipeline.terraform.values.conversion import to_bool, to_number, to_string
from pipeline.terraform.values.go_format import go_number
from pipeline.terraform.values.model import (
    ANY,
    STRING,
    Cause,
    EvalError,
    Number,
    Seq,
    Undecided,
    Unknown,
    Value,
)
from pipeline.terraform.values.numbers import MAX_EXPONENT, from_decimal
from pipeline.terraform.values.types import SEQUENCES
from pipeline.terraform.values.unknowns import derived, is_known

_TOKEN = re.compile(
    r"(?P<text>[^%]+)|%(?P<percent>%)"
    r"|%(?P<flags>[0#+ -]*+)(?P<width>[0-9]*)(?:\.(?P<precision>[0-9]*))?"
    r"(?:\[(?P<position>[1-9][0-9]*)\])?(?P<letter>[A-Za-z])|%"
)
_BASE_PREFIXES = {"b": "0b", "o": "0", "x": "0x", "X": "0X"}


class _Verb(NamedTuple):
    letter: str
    flags: str
    width: int
    precision: int | None
    position: int


@lru_cache(maxsize=1024)
def _parse(layout: str) -> tuple[str | _Verb, ...]:
    pieces: list[str | _Verb] = []
    position = 0
    for token in _TOKEN.finditer(layout):
        if token["letter"]:
            width, precision, stated = (
                int(digits[:12] or 0) if digits is not None else None
                for digits in token.group("width", "precision", "position")
            )
            position = stated or position + 1
            check_characters(max(width or 0, precision or 0))
            pieces.append(_Verb(token["letter"], token["flags"], width or 0, precision, position))
        elif text := token["text"] or token["percent"]:
            pieces.append(text)
        else:
            raise EvalError("invalid format string")
    return tuple(pieces)


def _render(layout: str, args: Sequence[Value]) -> str:
    parts = []
    used = length = 0
    for piece in _parse(layout):
        if isinstance(piece, _Verb):
            if piece.position > len(args):
                raise EvalError("not enough arguments for the format string")
            used = max(used, piece.position)
            piece = _apply(piece, args[piece.position - 1])
        check_characters(length := length + len(piece))
        parts.append(piece)
    if used < len(args):
        raise EvalError("too many arguments for the format string")
    return "".join(parts)


def _apply(verb: _Verb, value: Value) -> str:
    match verb.letter:
        case "s" | "q":
            text = to_string(value)
            if verb.precision:
                text = "".join(graphemes(text)[: verb.precision])
            return _pad(verb, encode_json(text) if verb.letter == "q" else text)
        case "v":
            if "#" in verb.flags or isinstance(value, bool):
                return _pad(verb, encode_json(value))
            if isinstance(value, (int, Decimal)):
                return _pad(verb, go_number(value, "g", None))
            return _pad(verb, value if isinstance(value, str) else encode_json(value))
        case "t":
            return to_string(to_bool(value))
        case "d" | "b" | "o" | "x" | "X":
            return _integer(verb, from_decimal(Decimal(to_number(value))))
        case "e" | "E" | "f" | "g" | "G":
            return _float(verb, to_number(value))
    raise EvalError("unsupported verb in the format string")


def _pad(verb: _Verb, text: str) -> str:
    if not verb.width:
        return text
    padding = ("0" if "0" in verb.flags else " ") * (verb.width - len(graphemes(text)))
    return text + padding if "-" in verb.flags else padding + text


def _sign(verb: _Verb, number: Number) -> str:
    return "-" if number < 0 else "+" if "+" in verb.flags else " " * (" " in verb.flags)


def _justify(verb: _Verb, lead: str, digits: str, zeros: bool) -> str:
    if "-" in verb.flags:
        return (lead + digits).ljust(verb.width)
    if zeros:
        return lead + digits.rjust(verb.width - len(lead), "0")
    return (lead + digits).rjust(verb.width)


def _integer(verb: _Verb, number: Number) -> str:
    if not isinstance(number, int):
        raise EvalError("a whole number is required")
    if verb.precision == 0 and number == 0:
        return ""
    lead = _sign(verb, number) + _BASE_PREFIXES.get(verb.letter, "") * ("#" in verb.flags)
    digits = format(abs(number), verb.letter).rjust(verb.precision or 0, "0")
    return _justify(verb, lead, digits, "0" in verb.flags and verb.precision is None)


def _float(verb: _Verb, number: Number) -> str:
    precision = 6 if verb.precision is None and verb.letter in "eEf" else verb.precision
    if (precision or 0) > MAX_EXPONENT:
        raise Undecided(Cause.LIMIT, f"a number of more than {MAX_EXPONENT} digits")
    digits = go_number(number, verb.letter.lower(), precision).removeprefix("-")
    digits = digits.upper() if verb.letter.isupper() else digits
    return _justify(verb, _sign(verb, number), digits, "0" in verb.flags)


@function("format", STRING, rest=Nullable(ANY), returns=STRING, needs="nothing")
def _format(layout: str | Unknown, *args: Value) -> Value:
    if isinstance(layout, Unknown):
        raise Pending
    if not all(map(is_known, args)):
        raise Pending(prefix=layout.partition("%")[0])
    return _render(layout, args)


@function("formatlist", STRING, rest=Nullable(ANY), returns=STRINGS, needs="nothing")
def _formatlist(layout: str | Unknown, *args: Value) -> Value:
    if isinstance(layout, Unknown) or any(map(_has_open_length, args)):
        raise Pending
    lengths = {len(arg.items) for arg in args if isinstance(arg, Seq)}
    if len(lengths) > 1:
        raise EvalError("the lists must have the same length")
    items: list[Value] = []
    length = 0
    for at in range(lengths.pop() if lengths else 1):
        row = [arg.items[at] if isinstance(arg, Seq) else arg for arg in args]
        if all(map(is_known, row)):
            items.append(text := _render(layout, row))
            check_characters(length := length + len(text))
        else:
            items.append(derived("format", layout, *row, type=STRING, not_null=True))
    return string_list(items)


def _has_open_length(value: Value) -> bool:
    if isinstance(value, Unknown):
        return value.type.kind == "any" or value.type.kind in SEQUENCES
    return isinstance(value, Seq) and not has_known_length(value)
