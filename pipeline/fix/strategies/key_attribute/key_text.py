"""Names an object by how it is written: its references and numbers, and more only if need be."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum

from pipeline.fix.source.expressions import steps_of
from pipeline.fix.strategies.for_each.keys import MAX_KEY_LENGTH, is_prose, is_secret
from pipeline.fix.strategies.key_attribute.object_lists import (
    ObjectList,
    Untraceable,
    are_distinct,
    fields_of,
)
from pipeline.hcl.syntax import Call, Expr, Literal, ObjectOf, TupleOf, children, ungroup
from pipeline.terraform.values.conversion import to_string

MAX_CONSTANT_FIELDS = 5
_SHORT_WORD = re.compile(r"[\w.:/*-]{1,43}")  # An IPv6 range still fits.


class _Detail(IntEnum):
    """Each adds to the one before. Text comes late, since keys show in every plan."""

    REFERENCES = 0
    TEXT = 1
    PROSE_REFERENCES = 2
    WHOLE_REFERENCES = 3


def labels_for(objects: Sequence[ObjectOf], object_lists: list[ObjectList]) -> dict[int, str]:
    """By object id. Raises Lost if two objects of one list cannot be told apart."""
    rows = [fields_of(made) for made in objects]
    for detail in _Detail:
        table = _table(rows, detail)
        labels = {id(made): _label(row, detail) for made, row in zip(objects, table, strict=True)}
        is_fit = all(0 < len(label) <= MAX_KEY_LENGTH for label in labels.values())
        if is_fit and are_distinct(object_lists, labels):
            return labels
    raise Untraceable


def _table(rows: list[dict[str, Expr]], detail: _Detail) -> list[list[str]]:
    """A field that all objects have alike gives no text, and in a wide object nothing at all."""

    def words(row: dict[str, Expr], name: str, level: _Detail) -> tuple[str, ...]:
        return tuple(_field(name, row[name], level)) if name in row else ()

    names = {name for row in rows for name in row}
    constant = {name for name in names if len({words(row, name, detail) for row in rows}) == 1}
    constant = constant if len(rows) > 1 else set()
    dropped = constant if len(names) > MAX_CONSTANT_FIELDS else set()
    return [
        [
            word
            for name in row
            if name not in dropped
            for word in words(row, name, _Detail.REFERENCES if name in constant else detail)
        ]
        for row in rows
    ]


def _label(words: list[str], detail: _Detail) -> str:
    return "_".join(words if detail is _Detail.WHOLE_REFERENCES else dict.fromkeys(words))


def _field(name: str, value: Expr, detail: _Detail) -> Iterator[str]:
    if is_prose(name):
        yield from _references(value, detail) if detail >= _Detail.PROSE_REFERENCES else ()
    elif not is_secret(name):
        yield from _words(name, value, detail)


def _words(name: str, value: Expr, detail: _Detail) -> Iterator[str]:
    match ungroup(value):
        case Literal(True):
            yield name
        case Literal(False | None):
            pass
        case Literal(str(text)):
            if detail >= _Detail.TEXT and _SHORT_WORD.fullmatch(text):
                yield text
        case Literal(number):
            yield to_string(number)
        case TupleOf(items):
            yield from (word for item in items for word in _words(name, item, detail))
        case ObjectOf(pairs):
            for key, item in pairs:
                yield from _field(str(key.value) if type(key) is Literal else name, item, detail)
        case computed:
            yield from _references(computed, detail)


def _references(expr: Expr, detail: _Detail) -> Iterator[str]:
    if steps := steps_of(expr):
        yield from steps if detail is _Detail.WHOLE_REFERENCES else _telling(steps)
    elif not (isinstance(expr, Call) and expr.name == "sensitive"):
        yield from (word for child in children(expr) for word in _references(child, detail))


def _telling(steps: list[str]) -> list[str]:
    """A value goes by its own name, an attribute by that of its block."""
    match steps:
        case ["var" | "local" | "each", *_, last]:
            return [last]
        case ["module", *rest]:
            return rest
        case ["data", _, *rest] | [_, *rest]:
            return rest[:-1] or rest
    return steps
