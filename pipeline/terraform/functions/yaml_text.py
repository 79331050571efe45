"""`yamldecode` and `yamlencode`.

PyYAML supplies only the events. Terraform types scalars by rules of its own, and building values
from events lets an alias share its anchor's value, so an alias bomb costs no memory.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from pipeline.terraform.functions.dates import format_timestamp, zone_of
from pipeline.terraform.functions.json_text import BOM
from pipeline.terraform.functions.limits import check_characters, check_nesting, check_values
from pipeline.terraform.functions.registry import Nullable, function, normal
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.model import (
    ANY,
    STRING,
    Cause,
    EvalError,
    Map,
    Seq,
    Undecided,
    Value,
)
from pipeline.terraform.values.numbers import parse_number
from pipeline.terraform.values.unknowns import summarise

_TAG = "tag:yaml.org,2002:"
_SCALAR_TAGS = ("int", "float", "bool", "null", "timestamp")
_WORDS: dict[str, Value] = {
    spelling: value
    for value, words in ((True, "y yes true on"), (False, "n no false off"), (None, "null ~ "))
    for word in words.split(" ")
    for spelling in (word, word.title(), word.upper())
}
_DECIMAL = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_OTHER_BASE = re.compile(r"0o[0-7]{1,100}|0x[0-9a-fA-F]{1,100}")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_TIMESTAMP = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?)"
    r"(?:([Tt ])(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?(Z|[-+]\d\d:\d\d)?)?",
    re.ASCII,
)


@function("yamldecode", STRING, nullable=True)
@lru_cache(maxsize=128)
def _yamldecode(text: str) -> Value:
    import yaml  # Slow to import, and most runs never get here.

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        return _Decoder(yaml.parse(text.removeprefix(BOM), loader)).document()
    except (yaml.YAMLError, UnicodeError) as error:
        where = getattr(error, "problem_mark", None)
        raise EvalError(f"invalid YAML{f' on line {where.line + 1}' if where else ''}") from None


class _Decoder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = ((type(event).__name__.removesuffix("Event"), event) for event in events)
        self._anchors: dict[str, Value] = {}
        self._size = 0

    def document(self) -> Value:
        next(self._events)
        if next(self._events)[0] != "DocumentStart":
            raise EvalError("there is no YAML document")
        value = self._node(*next(self._events), 0)
        next(self._events)
        if next(self._events)[0] != "StreamEnd":
            raise EvalError("there is more than one YAML document")
        return value

    def _node(self, kind: str, event: Any, depth: int) -> Value:
        if kind == "Alias":
            if event.anchor not in self._anchors:
                raise EvalError("an alias refers to no finished anchor")
            value = self._anchors[event.anchor]
            self._size += summarise(value).size
            check_values(self._size)
            return value
        self._size += 1
        check_values(self._size)
        if kind == "Scalar":
            value = _scalar(event.value, event.tag, plain=not event.style)
        else:
            check_nesting(depth)
            if event.tag not in (None, _TAG + ("seq" if kind == "SequenceStart" else "map")):
                raise EvalError("unsupported YAML tag")
            items = self._children(depth + 1)
            value = Seq(tuple(items)) if kind == "SequenceStart" else _mapping(items)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _children(self, depth: int) -> list[Value]:
        items = []
        for kind, event in self._events:
            if kind.endswith("End"):
                break
            items.append(self._node(kind, event, depth))
        return items


def _mapping(children: list[Value]) -> Map:
    items: dict[str, Value] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if key != "<<":
            items[to_string(key)] = value
        elif isinstance(value, Map):
            items.update(value.items)
        elif isinstance(value, Seq):
            # Terraform 1.15 refuses this, so it is written for a tool whose order we do not know.
            raise Undecided(Cause.UNSUPPORTED, "a YAML merge of several mappings")
        else:
            raise EvalError("only a mapping can be merged")
    return Map(items)


def _scalar(text: str, tag: str | None, plain: bool) -> Value:
    if tag is None:
        return _resolve(text) if plain else normal(text)
    name = tag.removeprefix(_TAG)
    if name == "str" or (not plain and name in _SCALAR_TAGS):
        return normal(text)
    if name in (*_SCALAR_TAGS, "binary"):
        value = _resolve(text)
        kind = "null" if value is None else type(value).__name__
        if kind == name or (name == "float" and kind in ("int", "Decimal")):
            return value
        raise Undecided(Cause.UNSUPPORTED, f"the YAML tag !!{name}")
    raise EvalError("unsupported YAML tag")


def _resolve(text: str) -> Value:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return normal(text)
    if _DECIMAL.fullmatch(text):
        return parse_number(text)
    if _OTHER_BASE.fullmatch(text):
        return int(text, 0)
    if _NOT_FINITE.fullmatch(text):
        raise Undecided(Cause.UNSUPPORTED, "an infinite number")
    return _timestamp(text) or normal(text)


def _timestamp(text: str) -> str | None:
    found = _TIMESTAMP.fullmatch(text)
    if not found or (found[4] in ("T", "t")) != bool(found[8]):
        return None
    year, month, day, hour, minute, second = (int(n or 0) for n in found.group(1, 2, 3, 5, 6, 7))
    try:
        zone = zone_of(found[8]) if found[8] else UTC
        return format_timestamp(datetime(year, month, day, hour, minute, second, tzinfo=zone))
    except ValueError:
        return None


@function("yamlencode", Nullable(ANY), returns=STRING)
def _yamlencode(value: Value) -> Value:
    import yaml

    if not hasattr(yaml, "CSafeDumper"):
        # Terraform folds long lines as libyaml does; PyYAML's own emitter differs.
        raise Undecided(Cause.UNSUPPORTED, "yamlencode() without libyaml")
    check_characters(summarise(value).characters)
    events = [yaml.StreamStartEvent(), yaml.DocumentStartEvent(), *_events(value)]
    events += [yaml.DocumentEndEvent(), yaml.StreamEndEvent()]
    try:
        text: str = yaml.emit(events, Dumper=yaml.CSafeDumper, allow_unicode=True)
    except UnicodeError:
        raise EvalError("the value is not valid UTF-8") from None
    # Versions of libyaml differ on when to mark the document's end.
    if text.endswith("\n...\n"):
        text = text.removesuffix("...\n")
    return text if isinstance(value, (str, Seq, Map)) else text + "...\n"


def _events(value: Value) -> Iterator[Any]:
    import yaml

    if isinstance(value, Seq):
        yield yaml.SequenceStartEvent(None, None, True, flow_style=False)
        for item in value.items:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    elif isinstance(value, Map):
        yield yaml.MappingStartEvent(None, None, True, flow_style=False)
        for key in sorted(value.items):
            yield from _events(key)
            yield from _events(value.items[key])
        yield yaml.MappingEndEvent()
    elif isinstance(value, str):
        yield yaml.ScalarEvent(None, None, (True, True), value, style="|" if "\n" in value else '"')
    else:
        text = "null" if value is None else to_string(value)
        yield yaml.ScalarEvent(None, None, (True, True), text)
