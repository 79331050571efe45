"""Where a block's source selects by the position of its instance, read from the syntax alone."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pipeline.hcl.syntax import (
    Call,
    Conditional,
    Expr,
    For,
    Index,
    Literal,
    Name,
    children,
    ungroup,
    walk,
)
from pipeline.terraform.configs.model import Argument, Declaration
from pipeline.terraform.configs.references import references, traversal

_SELECTORS = ("element", "lookup", "slice")


class Selection(NamedTuple):
    """`expr` selects from `collection`, or, if it `locates`, is an element's position in it."""

    expr: Expr
    collection: Expr
    locates: bool = False


def repetition_of(declaration: Declaration) -> Argument | None:
    return declaration.count or declaration.for_each


def selections_in(declaration: Declaration) -> list[Selection]:
    by = "count" if declaration.count else "each"
    bodies = [declaration.body, *(b.body for b in declaration.meta.blocks if b.type != "lifecycle")]
    return [
        pick
        for body in bodies
        for _, argument in body.all_arguments()
        if by in argument.text
        for pick in _picks(argument.expr, by)
    ]


def _picks(expr: Expr, by: str) -> Iterator[Selection]:
    for node in walk(expr):
        match node:
            case Index(collection, key):
                locates = False
            case Call(name, (collection, key, *_)) if name in _SELECTORS or name == "index":
                locates = name == "index"
            case _:
                continue
        # In `sizes[names[count.index]]`, only the name is selected by position.
        is_direct = _reads(key, by) and not _reads(collection, by) and not any(_picks(key, by))
        if is_direct and not (locates and by == "count"):
            yield Selection(node, collection, locates)


def _reads(expr: Expr, name: str) -> bool:
    return any(type(node) is Name and node.name == name for node in walk(expr))


def is_toggle(count: Expr) -> bool:
    match ungroup(count):
        case Literal(value):
            return value in (0, 1, "0", "1")
        case Conditional(_, then, otherwise):
            return is_toggle(then) and is_toggle(otherwise)
    return False


def addresses_in(expr: Expr) -> Iterator[tuple[str, str | None]]:
    """What the expression refers to, each with the attribute that it reads there."""
    for reference in references(expr):
        names = traversal(reference)
        size = 3 if names[0] == "data" else 2
        if len(names) >= size and names[0] not in ("each", "count", "path", "terraform", "self"):
            yield ".".join(names[:size]), names[size] if len(names) > size else None


def collections_in(expr: Expr) -> set[str]:
    """What the elements come from, as opposed to what decides whether there are any."""
    match expr:
        case Conditional(_, then, otherwise):
            return collections_in(then) | collections_in(otherwise)
        case For():
            return collections_in(expr.collection)
    if traversal(expr):
        return {address for address, _ in addresses_in(expr)}
    return set().union(*map(collections_in, children(expr)))
