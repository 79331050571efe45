"""Where a block's source selects by the position of its instance, read from the syntax alone."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pipeline.hcl.syntax import (
    Binary,
    Call,
    Expr,
    Index,
    Name,
    ungroup,
    walk,
)
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.references import address_of

_SELECTORS = ("element", "lookup", "slice", "index")


class ElementSelection(NamedTuple):
    """An expression that reads `collection` at `key`, by a `function` or, if None, by brackets."""

    expr: Expr
    collection: Expr
    key: Expr
    function: str | None = None

    @property
    def locates(self) -> bool:
        """Whether it yields the position of `key` in the collection, and not what is there."""
        return self.function == "index"

    @property
    def is_one_element(self) -> bool:
        """Whether it yields one element, with no default for a key that is missing."""
        if not isinstance(self.expr, Call):
            return True
        is_plain = len(self.expr.args) == 2 and not self.expr.expand
        return is_plain and self.function in ("element", "lookup")

    @property
    def position(self) -> Expr:
        """The key, without a `% length(...)` or a conversion around it."""
        match key := ungroup(_before_modulo(self.key) or self.key):
            case Call("tonumber" | "tostring", (operand,), False):
                return ungroup(operand)
        return key

    @property
    def wraps(self) -> bool:
        """Whether a position past the end starts again at the first element."""
        return self.function == "element" or _before_modulo(self.key) is not None


def _before_modulo(key: Expr) -> Expr | None:
    match ungroup(key):
        case Binary("%", left, right):
            match ungroup(right):
                case Call("length", (_,), False):
                    return left
    return None


def as_selection(expr: Expr) -> ElementSelection | None:
    """Return the expression as a selection, if it has one of the forms, whatever its key."""
    match expr:
        case Index(collection, key):
            return ElementSelection(expr, collection, key)
        case Call(name, (collection, key, *_)) if name in _SELECTORS:
            return ElementSelection(expr, collection, key, name)
    return None


def iterator_of(declaration: Declaration) -> str:
    """Return the name through which a repeated block reads its instance."""
    return "count" if declaration.count else "each"


def selections_in(declaration: Declaration) -> list[ElementSelection]:
    """Return the selections in a block whose key comes straight from `count` or `each`."""
    by = iterator_of(declaration)
    bodies = [declaration.body, *(b.body for b in declaration.meta.blocks if b.type != "lifecycle")]
    return [
        selection
        for body in bodies
        for _, argument in body.all_arguments()
        if by in argument.text
        for selection in _direct_selections(argument.expr, by)
    ]


def counted_through(declaration: Declaration) -> set[str]:
    """Return the addresses whose length is in the count, and that `count.index` itself indexes."""
    nodes = walk(declaration.count.expr) if declaration.count else ()
    calls = (node for node in nodes if isinstance(node, Call) and node.name == "length")
    counted = {name for call in calls for each in call.args if (name := address_of(each))}
    return counted and counted.intersection(
        address_of(each.collection)
        for each in selections_in(declaration)
        if each.function in (None, "element") and address_of(each.key) == "count.index"
    )


def _direct_selections(expr: Expr, by: str) -> Iterator[ElementSelection]:
    for found in filter(None, map(as_selection, walk(expr))):
        if (
            _reads(found.key, by)
            and not _reads(found.collection, by)
            and not (found.locates and by == "count")
            # In `sizes[names[count.index]]`, only the name is selected by position.
            and not any(_direct_selections(found.key, by))
        ):
            yield found


def _reads(expr: Expr, name: str) -> bool:
    return any(type(node) is Name and node.name == name for node in walk(expr))
