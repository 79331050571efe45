"""JSON, and plain Python data, to and from values."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache

from pipeline.terraform.functions.limits import check_characters, check_nesting, check_values
from pipeline.terraform.functions.registry import normal
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.model import EvalError, Map, Seq, Value
from pipeline.terraform.values.numbers import from_decimal, parse_number
from pipeline.terraform.values.unknowns import summarise

BOM = "\ufeff"

_SURROGATE = re.compile("[\ud800-\udfff]")
_GO_ESCAPES = {code: f"\\u{code:04x}" for code in map(ord, "<>&\u2028\u2029")}
_quote = json.JSONEncoder(ensure_ascii=False).encode


def encode_json(value: Value) -> str:
    """Return a known, unmarked value as JSON."""
    check_characters(summarise(value).characters)
    return _encode(value).translate(_GO_ESCAPES)


def _encode(value: Value) -> str:
    if isinstance(value, str):
        return _quote(value)
    if isinstance(value, Seq):
        return f"[{','.join(map(_encode, value.items))}]"
    if isinstance(value, Map):
        pairs = (f"{_quote(key)}:{_encode(value.items[key])}" for key in sorted(value.items))
        return f"{{{','.join(pairs)}}}"
    return "null" if value is None else to_string(value)


def _refuse_constant(_: str) -> None:
    raise EvalError("invalid JSON")


@lru_cache(maxsize=128)
def decode_json(text: str) -> Value:
    check_values(text.count(","))
    try:
        data = json.loads(
            text.removeprefix(BOM),
            parse_float=parse_number,
            parse_int=parse_number,
            parse_constant=_refuse_constant,
        )
    except json.JSONDecodeError as error:
        raise EvalError(f"invalid JSON on line {error.lineno}") from None
    return from_data(data)


def _text(text: str) -> str:
    return text if text.isascii() else normal(_SURROGATE.sub("\ufffd", text))


def from_data(data: object, depth: int = 0) -> Value:
    """Return decoded data as a value.

    Lists become tuples, dicts objects, and anything exotic, such as a date, a string.
    """
    if isinstance(data, str):
        return _text(data)
    if data is None or isinstance(data, (int, Decimal)):
        return data
    check_nesting(depth)
    if isinstance(data, Mapping):
        return Map({_text(str(key)): from_data(item, depth + 1) for key, item in data.items()})
    if isinstance(data, (list, tuple)):
        return Seq(tuple(from_data(item, depth + 1) for item in data))
    return from_decimal(Decimal(repr(data))) if isinstance(data, float) else str(data)
