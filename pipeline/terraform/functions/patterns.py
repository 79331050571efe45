"""Functions that search strings."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pipeline.terraform.functions.limits import check_characters
from pipeline.terraform.functions.regexps import Match, Pattern, compile_pattern, matches
from pipeline.terraform.functions.registry import Pending, function
from pipeline.terraform.values.model import ANY, STRING, EvalError, Map, Seq, Type, Unknown, Value
from pipeline.terraform.values.types import type_of

_REFERENCE = re.compile(r"\$(?:(\$)|(\w+)|\{(\w+)\})")


def _captures(pattern: Pattern, found: Sequence[str | None]) -> Value:
    matched, *groups = found
    names = [name for name in pattern.names if name]
    if not names:
        return Seq(tuple(groups)) if groups else matched
    if len(names) < len(groups):
        raise EvalError("a pattern cannot mix named and unnamed groups")
    return Map(dict(zip(names, groups, strict=True)))


def _result_type(pattern: Pattern) -> Type:
    return type_of(_captures(pattern, [""] * (1 + len(pattern.names))))


@function("regex", STRING, STRING, needs="nothing")
def _regex(source: str | Unknown, text: str | Unknown) -> Value:
    if isinstance(source, Unknown):
        raise Pending
    pattern = compile_pattern(source)
    if isinstance(text, Unknown):
        raise Pending(_result_type(pattern))
    for found in matches(pattern, text):
        return _captures(pattern, found.groups)
    raise EvalError("the pattern matches no part of the string")


@function("regexall", STRING, STRING, returns=Type("list", ANY), needs="nothing")
def _regexall(source: str | Unknown, text: str | Unknown) -> Value:
    if isinstance(source, Unknown):
        raise Pending
    pattern = compile_pattern(source)
    element = _result_type(pattern)
    if isinstance(text, Unknown):
        raise Pending(Type("list", element))
    items = (_captures(pattern, found.groups) for found in matches(pattern, text))
    return Seq(tuple(items), "list", element)


@function("replace", STRING, STRING, STRING, returns=STRING)
def _replace(text: str, old: str, new: str) -> Value:
    if len(old) < 2 or not old.startswith("/") or not old.endswith("/"):
        check_characters(len(text) + text.count(old) * (len(new) - len(old)))
        return text.replace(old, new)
    pattern = compile_pattern(old[1:-1])
    template = _template(pattern, new)
    parts, length, position = [], 0, 0
    for found in matches(pattern, text):
        parts.append(text[position : found.start])
        for piece in template:
            parts.append(piece if isinstance(piece, str) else _first_matched(found, piece))
            check_characters(length := length + len(parts[-1]))
        position = found.end
    return "".join(parts) + text[position:]


def _first_matched(found: Match, numbers: list[int]) -> str:
    return next((text for n in numbers if (text := found.groups[n]) is not None), "")


def _template(pattern: Pattern, text: str) -> list[str | list[int]]:
    """Return a replacement as literal text and, for each reference, the groups that it names."""
    groups = {str(number): [number] for number in range(len(pattern.names) + 1)}
    for number, name in enumerate(pattern.names, 1):
        # Go reads `$2` as a number even if a group has that name.
        if name and not re.fullmatch("0|[1-9][0-9]*", name):
            groups.setdefault(name, []).append(number)
    pieces: list[str | list[int]] = []
    position = 0
    for reference in _REFERENCE.finditer(text):
        pieces.append(text[position : reference.start()])
        pieces.append(reference[1] or groups.get(reference[2] or reference[3], ""))
        position = reference.end()
    return [*pieces, text[position:]]
