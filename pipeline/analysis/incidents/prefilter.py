"""A quick test, on syntax alone, for blocks whose instances may be identified by position.

Nearly every `for k, v in ...` is over a map, and evaluating them all would cost ten times the rest.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from pipeline.analysis.incidents.outlines import Outline
from pipeline.hcl.syntax import (
    Call,
    Conditional,
    Expr,
    For,
    GetAttr,
    Name,
    ObjectOf,
    Splat,
    TupleOf,
    children,
    ungroup,
    walk,
)
from pipeline.terraform.configs.meta_arguments import is_toggle
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.references import references, traversal
from pipeline.terraform.configs.selections import selections_in

_LIST_FUNCTIONS = frozenset(
    {"chunklist", "cidrsubnets", "compact", "concat", "csvdecode", "distinct", "flatten"}
    | {"formatlist", "keys", "list", "reverse", "setproduct", "slice", "sort", "split", "tolist"}
    | {"tuple", "values"}
)
_OTHER_FUNCTIONS = frozenset({"map", "merge", "object", "set", "tomap", "toset", "zipmap"})
_FIRST_OF = ("coalesce", "coalescelist", "optional", "try")
_SOUNDS_LIKE_AN_INDEX = re.compile(
    r"(?:^|_)(?:[ijn]|ix|num|number|pos|position)\d*$|idx|index", re.I
)
_MAX_DEPTH = 10


@lru_cache(maxsize=500)
def positional_blocks(outline: Outline) -> list[Declaration]:
    """Return the repeated blocks that may select by position or have one in their keys."""
    return [block for block in outline.repeated() if _is_positional(block, outline)]


@lru_cache(maxsize=500)
def keyed_by_callers(outline: Outline) -> dict[str, list[Declaration]]:
    """Return the blocks whose `for_each` is just a variable, by that variable's name."""
    found: dict[str, list[Declaration]] = {}
    for block in outline.repeated():
        match block.for_each and ungroup(block.for_each.expr):
            case GetAttr(Name("var"), name):
                found.setdefault(name, []).append(block)
    return found


def _is_positional(block: Declaration, outline: Outline) -> bool:
    if block.count:
        return not is_toggle(block.count.expr) and bool(_picks(block))
    assert block.for_each
    return any(p.locates for p in _picks(block)) or has_positional_keys(
        block.for_each.expr, outline
    )


_picks = lru_cache(maxsize=10_000)(selections_in)


def has_positional_keys(expr: Expr, outline: Outline) -> bool:
    """Return whether the keys of the expression's value may contain a position."""
    return _holds_position(expr, None, outline, 0)


def _holds_position(expr: Expr, field: str | None, outline: Outline, depth: int) -> bool:
    """Return whether the value's keys may contain a position.

    Given a `field`, test that field of the objects in the value instead.
    """
    if depth > _MAX_DEPTH:
        return False
    parts: Sequence[Expr] = ()
    match expr := ungroup(expr):
        case For():
            if _loop_has_position(expr, field, outline, depth):
                return True
            parts = [expr.value] if field or not expr.key else []
        case Conditional(_, then, otherwise):
            parts = [then, otherwise]
        case Call("range"):
            return True
        case Call() | TupleOf():
            parts = children(expr)
        case GetAttr(Name(root), name) if root != "var":
            found = outline.find(f"{root}.{name}")
            sources = (each.for_each or each.body.arguments.get("value") for each in found)
            parts, depth = [source.expr for source in sources if source], depth + 1
    return any(_holds_position(part, field, outline, depth) for part in parts)


def _loop_has_position(loop: For, field: str | None, outline: Outline, depth: int) -> bool:
    if field:
        objects = (node for node in walk(loop.value) if isinstance(node, ObjectOf))
        made = [value for each in objects for key, value in each.items if key[0] == field]
    else:
        made = [loop.key or loop.value]
    nodes = [node for part in made for node in walk(part)]
    if any(isinstance(node, Call) and node.name == "index" for node in nodes):
        return True
    read = {tuple(traversal(reference)[:2]) for part in made for reference in references(part)}
    is_plain = depth == 0 and len(traversal(loop.collection)) == 2 and loop.condition is None
    if (loop.key_name,) in read and _is_over_list(loop, outline, is_plain):
        return True
    fields = {None for names in read if names in ((loop.key_name,), (loop.value_name,))}
    picked = {names[1] for names in read if names[0] == loop.value_name and names[1:]}
    wanted = fields | picked if made else {field}
    return any(_holds_position(loop.collection, each, outline, depth + 1) for each in wanted)


def _is_over_list(loop: For, outline: Outline, is_plain: bool) -> bool:
    """Return whether the loop is taken to be over a list.

    Where the source does not say, it is if the loop `is_plain` (top-level, unfiltered, directly
    over a named value) or its key is named like an index.
    """
    if (is_list := _is_list(loop.collection, [], outline, 0)) is not None:
        return is_list
    return is_plain or bool(_SOUNDS_LIKE_AN_INDEX.search(loop.key_name or ""))


def _is_list(expr: Expr, path: list[str], outline: Outline, depth: int) -> bool | None:
    """Return whether the value at `path` is a list, or None if the source does not say.

    `expr` may also be a type constraint, which has the same syntax.
    """
    if depth > _MAX_DEPTH:
        return None
    options: list[Expr] = []
    match expr := ungroup(expr):
        case Conditional(_, then, otherwise):
            options = [then, otherwise]
        case Call(name, args) if name in _FIRST_OF or (path and name in ("object", "merge")):
            options = list(args)
        case ObjectOf(items) if path:
            options = [value for key, value in items if key[0] == path[0]]
            path = path[1:]
        case _ if path and not traversal(expr):
            return None
        case TupleOf() | Splat() | ObjectOf() | For():
            return expr.key is None if isinstance(expr, For) else not isinstance(expr, ObjectOf)
        case Call(name) if name in _LIST_FUNCTIONS or name in _OTHER_FUNCTIONS:
            return name in _LIST_FUNCTIONS
        case _ if len(names := traversal(expr)) > 1 and names[0] in ("var", "local"):
            path = [*names[2:], *path]
            for declaration in outline.find(".".join(names[:2])):
                arguments = declaration.body.arguments
                options += [
                    arguments[n].expr for n in ("value", "type", "default") if n in arguments
                ]
    verdicts = (_is_list(option, path, outline, depth + 1) for option in options)
    return next((verdict for verdict in verdicts if verdict is not None), None)
