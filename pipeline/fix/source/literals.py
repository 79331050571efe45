"""Rewrites a list literal in place, keeping its lines and comments."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from pipeline.fix.source.expressions import Code
from pipeline.fix.source.insertions import indent_at
from pipeline.fix.source.splicing import Splice, line_end
from pipeline.hcl.syntax import Literal, TupleOf, children
from pipeline.terraform.configs.addresses import quote

MAX_ON_ONE_LINE = 80
_BARE_KEY = re.compile(r"(?!(for|null|true|false)$)[A-Za-z_][\w-]*", re.ASCII)
_LAST_COMMA = re.compile(r"[ \t]*,(?=[ \t]*(\r?\n|#|//|\]))")


def map_key(name: str) -> str:
    return name if _BARE_KEY.fullmatch(name) else quote(name)


def as_map(literal: Code, names: Sequence[str]) -> Iterator[Splice]:
    """Yield the splices that turn the list into a map with these keys."""
    made, text = literal
    assert isinstance(made, TupleOf)
    if "\n" not in literal.text and len(literal.text) > MAX_ON_ONE_LINE and len(names) > 1:
        yield from _as_map_in_lines(literal, [map_key(name) for name in names])
        return
    for name, item in zip(names, made.items, strict=True):
        yield Splice(item.start, item.start, f"{map_key(name)} = ")
        if comma := _LAST_COMMA.match(text, item.end):
            yield Splice(*comma.span(), "")
    yield from as_braces(literal)


def _as_map_in_lines(literal: Code, keys: Sequence[str]) -> Iterator[Splice]:
    made, text = literal
    before = indent_at(text, made.start)
    indent = line_end(text) + before.removesuffix(before.lstrip())
    at, opening, width = made.start, "{", max(map(len, keys))
    for key, item in zip(keys, children(made), strict=True):
        yield Splice(at, item.start, f"{opening}{indent}  {key:{width}} = ")
        at, opening = item.end, ""
    yield Splice(at, made.end, indent + "}")


def as_braces(code: Code) -> Iterator[Splice]:
    """Yield the splices that turn the brackets around the code into braces."""
    made, text = code
    opens, closes = (
        " " if children(made) and not text[at].isspace() else ""
        for at in (made.start + 1, made.end - 2)
    )
    yield Splice(made.start, made.start + 1, "{" + opens)
    yield Splice(made.end - 1, made.end, closes + "}")


def strings_in(code: Code) -> list[str] | None:
    """Return the elements of a list that is written as literal strings, with no comment in it."""
    if not isinstance(code.expr, TupleOf) or re.search(r"#|//|/\*", code.text):
        return None
    found = [
        e.value for e in code.expr.items if isinstance(e, Literal) and isinstance(e.value, str)
    ]
    return found if len(found) == len(code.expr.items) else None
