"""Which arguments use an element only to look something else up."""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.hcl.syntax import Call, Expr, Index, walk
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.references import address_of


def looked_up_arguments(declaration: Declaration) -> set[str]:
    """Return those like `settings[names[count.index]]`, which hold nothing of the element."""
    found = set()
    for name, argument in declaration.body.all_arguments():
        indexes = set(_indexes(argument.expr)) if "count" in argument.text else set()
        selections = (node for key in _keys(argument.expr) for node in walk(key))
        spent = (each for node in selections if _key_of(node) for each in _indexes(node))
        if indexes and indexes <= set(spent):
            found.add(name)
    return found


def _indexes(expr: Expr) -> Iterator[int]:
    return (id(node) for node in walk(expr) if address_of(node) == "count.index")


def _keys(expr: Expr) -> Iterator[Expr]:
    return (key for node in walk(expr) if (key := _key_of(node)))


def _key_of(expr: Expr) -> Expr | None:
    match expr:
        case Index(_, key) | Call("lookup" | "element", (_, key, *_)):
            return key
    return None
