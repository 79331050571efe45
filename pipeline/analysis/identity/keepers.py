"""Resources that hold a whole list, so that any edit to it replaces them and their readers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pipeline.hcl.syntax import Call, Expr, Group, ObjectOf, Template, TupleOf, children
from pipeline.terraform.configs.local_values import through_locals
from pipeline.terraform.configs.model import Argument, Declaration
from pipeline.terraform.configs.references import address_of, attributes_read, collections_in
from pipeline.terraform.lineage.repetitions import Repetition
from pipeline.terraform.providers.catalogue import Catalogue

_KEEP_ALL = frozenset(
    {"join", "jsonencode", "yamlencode", "md5", "sha1", "sha256", "sort", "toset", "tolist"}
)


class SharedKeeper(NamedTuple):
    """A resource that holds all of `collection`, and that `argument` reads in every instance."""

    argument: str
    keeper: str
    collection: str


def shared_keepers(block: Repetition, catalogue: Catalogue) -> Iterator[SharedKeeper]:
    """Yield those of the list that it repeats over, where a change replaces both of them."""
    lists = _repeated_over(block)
    for name, argument in _forcing(block.declaration, catalogue) if lists else ():
        for address, attribute in attributes_read(argument.expr):
            keeper = block.module.resources.get(address)
            if keeper is None or attribute in keeper.body.arguments:
                continue
            keeping = (each.expr for _, each in _forcing(keeper, catalogue))
            held = lists.intersection(through_locals(block.module, keeping, held_addresses))
            yield from (SharedKeeper(name, address, each) for each in sorted(held))


def lists_held(block: Repetition, catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    """Yield each argument that forces replacement and holds all of its list, with that list."""
    lists = _repeated_over(block)
    for name, argument in _forcing(block.declaration, catalogue) if lists else ():
        held = lists.intersection(through_locals(block.module, [argument.expr], held_addresses))
        yield from ((name, each) for each in sorted(held))


def _repeated_over(block: Repetition) -> set[str]:
    return {a for a in collections_in(block.argument.expr) if a.startswith(("var.", "local."))}


def _forcing(block: Declaration, catalogue: Catalogue) -> Iterator[tuple[str, Argument]]:
    schema = catalogue.resource(block.type) if block.kind == "resource" else None
    if schema and not block.lifecycle("ignore_changes"):
        for name, argument in block.body.arguments.items():
            if name in schema.members and schema.members[name].on_change == "replace":
                yield name, argument


def held_parts(expr: Expr) -> Iterator[Expr]:
    """Yield the parts of an expression of which all goes into its value, whatever they are."""
    if isinstance(expr, Group | ObjectOf | Template | TupleOf) or (
        isinstance(expr, Call) and expr.name in _KEEP_ALL
    ):
        for child in children(expr):
            yield from held_parts(child)
    else:
        yield expr


def held_addresses(expr: Expr) -> Iterator[str]:
    """Yield the addresses of which every element goes into the value."""
    return filter(None, map(address_of, held_parts(expr)))
