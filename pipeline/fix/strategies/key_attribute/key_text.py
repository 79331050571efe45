"""Names an object by how it is written: its references and numbers, and more only if need be."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import islice

from pipeline.analysis.identity.keys import KeyRanking, is_prose
from pipeline.fix.source.expressions import steps_of
from pipeline.fix.strategies.for_each.keys import MAX_KEY_LENGTH
from pipeline.fix.strategies.key_attribute.object_lists import (
    ObjectList,
    Untraceable,
    are_distinct,
    fields_of,
)
from pipeline.hcl.syntax import Call, Expr, Literal, ObjectOf, TupleOf, children, ungroup
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.secrets import is_secret_name, looks_like_credential

MAX_CONSTANT_FIELDS = 5
MAX_DESCRIBING_WORDS = 6
MAX_REFERENCES = 2
_LETTER = re.compile("[A-Za-z]")
_SHORT_WORD = re.compile(r"[\w.:/*-]{1,43}")  # An IPv6 range still fits.
_ANYWHERE = {"0.0.0.0/0": "any_ipv4", "::/0": "any_ipv6"}


class _Detail(IntEnum):
    """Each adds to the one before. Text comes late, since keys show in every plan."""

    REFERENCES = 0
    TEXT = 1
    PROSE_REFERENCES = 2
    WHOLE_REFERENCES = 3


def keys_for(
    objects: Sequence[ObjectOf], object_lists: list[ObjectList], ranking: KeyRanking
) -> dict[int, str]:
    """Return a key for each object, by its id. Raises Untraceable if two in a list are alike."""
    rows = [fields_of(made) for made in objects]
    names = {name for row in rows for name in row}
    secrets = {name for name in names if _may_hold_secret(name, ranking)}
    for texts in _attempts(rows, secrets):
        keys = dict(zip(map(id, objects), texts, strict=True))
        is_fit = all(0 < len(key) <= MAX_KEY_LENGTH for key in texts)
        if is_fit and are_distinct(object_lists, keys):
            return keys
    raise Untraceable


def _attempts(rows: list[dict[str, Expr]], secrets: set[str]) -> Iterator[list[str]]:
    """Yield ever longer keys. Bare numbers pass for indexes, so a description goes before them."""
    # A list of several sources gains and loses some, and would make a key that fills a line.
    few = [{n: v for n, v in row.items() if _count_references(v) <= MAX_REFERENCES} for row in rows]
    if few != rows:
        yield from islice(_attempts(few, secrets), 2)
    for detail in _Detail:
        keys = [_key(words, detail) for words in _table(rows, detail, secrets)]
        if detail is _Detail.REFERENCES:
            yield [
                key if _LETTER.search(key) else _described(row, secrets) or key
                for key, row in zip(keys, rows, strict=True)
            ]
        yield keys


def _described(row: dict[str, Expr], secrets: set[str]) -> str:
    """Return the object's description as one word, or nothing if it has no short one."""
    for name, value in row.items():
        match ungroup(value):
            case Literal(str(text)) if is_prose(name) and name not in secrets:
                words = re.findall(r"[a-z0-9]+", text.lower())
                is_public = not any(map(looks_like_credential, text.split()))
                if text.isascii() and is_public and len(words) <= MAX_DESCRIBING_WORDS:
                    return "_".join(words)
    return ""


def _may_hold_secret(name: str, ranking: KeyRanking) -> bool:
    inner = (use.path for use in ranking.other_uses if use.path[:1] == (name,))
    return any(map(ranking.may_be_secret, [(name,), *inner]))


def _table(rows: list[dict[str, Expr]], detail: _Detail, secrets: set[str]) -> list[list[str]]:
    """Return each object's words. One of `secrets` gives only the names that it refers to.

    A field that all objects have alike gives no text, and in a wide object nothing at all.
    """

    def words(row: dict[str, Expr], name: str, level: _Detail) -> tuple[str, ...]:
        return tuple(_field(name, row[name], level, name in secrets)) if name in row else ()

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


def _key(words: list[str], detail: _Detail) -> str:
    if detail is _Detail.WHOLE_REFERENCES:
        return "_".join(words)
    # Port 0 and protocol -1 say only that a rule is not narrowed.
    telling = [_ANYWHERE.get(word, word) for word in words if word not in ("0", "-1")]
    return "_".join(dict.fromkeys(telling or words))


def _field(name: str, value: Expr, detail: _Detail, is_secret: bool = False) -> Iterator[str]:
    if is_secret_name(name):
        return
    if is_prose(name):
        yield from _references(value, detail) if detail >= _Detail.PROSE_REFERENCES else ()
    else:
        words = _references(value, detail) if is_secret else _words(name, value, detail)
        yield from (word for word in words if not looks_like_credential(word))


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


def _count_references(expr: Expr) -> int:
    return 1 if steps_of(expr) else sum(map(_count_references, children(expr)))


def _telling(steps: list[str]) -> list[str]:
    """Return the telling names: a value's own, or those of an attribute's block."""
    match steps:
        case ["var" | "local" | "each", *_, last]:
            return [last]
        case ["module", *rest]:
            return rest
        case ["data", _, *rest] | [_, *rest]:
            return rest[:-1] or rest
    return steps
