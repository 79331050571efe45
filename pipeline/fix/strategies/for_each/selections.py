"""What a block does with its position: each use must select an element of some collection."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import Code, arguments_of, code_of
from pipeline.hcl.syntax import Call, Expr, Splat, TupleOf, children, ungroup
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.references import address_of
from pipeline.terraform.configs.selections import as_selection


class Pick(NamedTuple):
    """A read, at `node`, of the element of `collection` and, after a splat, of `steps` of it."""

    node: Expr
    argument: str
    collection: Code
    steps: Code | None
    wraps: bool


def picks_in(declarations: Iterable[Declaration], positions: Collection[str]) -> list[Pick]:
    """Return every read of an element at one of `positions`, such as `count.index`."""
    return [
        pick
        for declaration in declarations
        for name, argument in arguments_of(declaration)
        for pick in _picks(name, code_of(argument), positions)
    ]


def selection(code: Code, positions: Collection[str]) -> tuple[Code, bool] | None:
    """Return the collection whose element at the position the code reads, and if it wraps."""
    found = as_selection(code.expr)
    if found and found.is_one_element and code.part(found.position).text in positions:
        return code.part(found.collection), found.wraps
    return None


def _picks(name: str, code: Code, positions: Collection[str]) -> Iterator[Pick]:
    if found := selection(code, positions):
        collection, steps = _unpadded(found[0]), None
        if any(_picks(name, found[0], positions)):
            raise _needs_position(name, positions)
        if isinstance(splat := collection.expr, Splat):
            collection, steps = collection.part(splat.source), Code(splat.each, code.source)
        yield Pick(code.expr, name, collection, steps, found[1])
    elif address_of(code.expr) in positions:
        raise _needs_position(name, positions)
    else:
        for child in children(code.expr):
            yield from _picks(name, Code(child, code.source), positions)


def _unpadded(code: Code) -> Code:
    """Return the `x` of `concat(x, [""])`, which kept old Terraform from failing if it is empty."""
    match code.expr:
        case Call("concat", (first, padding), False) if isinstance(ungroup(padding), TupleOf):
            listed = code.part(first)
            if isinstance(listed.expr, Splat) and not listed.text.startswith(("var.", "local.")):
                return listed
    return code


def _needs_position(name: str, positions: Collection[str]) -> Declined:
    return Declined(
        FixReason.INDEX_AS_VALUE,
        f"The argument {name} needs the position itself, not only the element at {min(positions)}",
        "Store today's value with each element, read it from there, and run the fix again",
    )
