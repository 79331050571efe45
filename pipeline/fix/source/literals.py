"""Rewrites a list literal in place, keeping its lines and comments."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from pipeline.fix.source.expressions import Code
from pipeline.fix.source.insertions import assignments, indent_at
from pipeline.fix.source.splicing import Splice, line_end
from pipeline.hcl.syntax import Literal, ObjectOf, TupleOf, children
from pipeline.terraform.configs.addresses import quote

MAX_ON_ONE_LINE = 80
_BARE_KEY = re.compile(r"(?!(for|null|true|false)$)[A-Za-z_][\w-]*", re.ASCII)
_LAST_COMMA = re.compile(r"[ \t]*,(?=[ \t]*(\r?\n|#|//|\]))")
_END_OF_LINE = re.compile(r"[ \t]*(?:(?:#|//)[^\n]*)?\r?\n")


def map_key(name: str) -> str:
    return name if _BARE_KEY.fullmatch(name) else quote(name)


def as_map(literal: Code, names: Sequence[str]) -> Iterator[Splice]:
    """Yield the splices that turn the list into a map with these keys."""
    made = literal.expr
    assert isinstance(made, TupleOf)
    if "\n" not in literal.text and len(literal.text) > MAX_ON_ONE_LINE and len(names) > 1:
        yield from _as_map_in_lines(literal, [map_key(name) for name in names])
        return
    for name, item in zip(names, made.items, strict=True):
        yield Splice(item.start, item.start, f"{map_key(name)} = ")
    yield from _with_map_punctuation(literal)


def _with_map_punctuation(literal: Code) -> Iterator[Splice]:
    """Yield the splices that give a list braces, and take out the commas that end its lines."""
    for item in children(literal.expr):
        if comma := _LAST_COMMA.match(literal.source, item.end):
            yield Splice(*comma.span(), "")
    yield from as_braces(literal)


def _new_line(code: Code) -> str:
    """Return a line break with the indentation of the line on which the code starts."""
    before = indent_at(code.source, code.expr.start)
    return line_end(code.source) + before.removesuffix(before.lstrip())


def _as_map_in_lines(literal: Code, keys: Sequence[str]) -> Iterator[Splice]:
    made, indent = literal.expr, _new_line(literal)
    at, opening, width = made.start, "{", max(map(len, keys))
    for key, item in zip(keys, children(made), strict=True):
        yield Splice(at, item.start, f"{opening}{indent}  {key:{width}} = ")
        at, opening = item.end, ""
    yield Splice(at, made.end, indent + "}")


def as_keys(literal: Code) -> Iterator[Splice]:
    """Yield the splices that turn a list of strings into a map from each to its index."""
    made, text = literal
    items = children(made)
    names = [str(each.value) for each in items if isinstance(each, Literal)]
    is_bare = len(names) == len(items) and all(map_key(name) == name for name in names)
    keys = names if is_bare else [Code(each, text).text for each in items]
    is_plain = "\n" not in literal.text and "/*" not in literal.text
    if is_plain and len(literal.text) > MAX_ON_ONE_LINE // 2 and len(keys) > 1:
        indent = _new_line(literal)
        lines = assignments([(key, [str(at)]) for at, key in enumerate(keys)])
        yield Splice(made.start, made.end, f"{indent}  ".join(["{", *lines]) + indent + "}")
        return
    for at, (key, item) in enumerate(zip(keys, items, strict=True)):
        yield Splice(item.start, item.end, f"{key} = {at}")
    yield from _with_map_punctuation(literal)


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


def with_field(text: str, made: ObjectOf, name: str, value: str) -> Splice:
    """Return the splice that adds a field: first, or before the first on a line of its own."""
    for key, item in made.items:
        line = text.rfind("\n", 0, key.start) + 1
        if not (indent := text[line : key.start]).strip():
            if opening := _END_OF_LINE.match(text, made.start + 1):
                line = opening.end()
            elif "\n" not in text[key.start : made.end]:
                break
            elif "\n" not in text[key.start : item.end]:
                # A field beside the brace has a say in the alignment, which a splice cannot see.
                name = name.ljust(text.rfind("=", key.start, item.start) - key.start - 1)
            return Splice(line, line, f"{indent}{name} = {value}{line_end(text)}")
    first = made.items[0][0].start
    return Splice(first, first, f"{name} = {value}, ")
