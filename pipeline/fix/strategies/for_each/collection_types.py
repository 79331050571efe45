"""What about a collection decides how the expressions over it may be written."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import addresses_in, defined, variable_at
from pipeline.fix.strategies.evaluating import evaluate
from pipeline.fix.strategies.for_each.loop import Loop
from pipeline.fix.usage import ModuleUse
from pipeline.hcl.syntax import Call, Conditional, Expr, For, Literal, ObjectOf, TupleOf, ungroup
from pipeline.terraform.configs.local_values import local_at
from pipeline.terraform.configs.model import Module
from pipeline.terraform.configs.references import address_of
from pipeline.terraform.values.model import Map, Seq, Value
from pipeline.terraform.values.types import has_any, type_of
from pipeline.terraform.values.unknowns import is_known, members, unmark


class CollectionType(NamedTuple):
    """A set cannot be indexed. A guarded collection may be evaluated only while the gates hold.

    Only a uniform one can stand in `gate ? x : []`, which must give its elements one type.
    """

    is_set: bool
    is_map: bool
    is_guarded: bool
    is_uniform: bool


def collection_type_of(
    module: Module, loops: Sequence[Loop], uses: Sequence[ModuleUse]
) -> CollectionType:
    values = [unmark(evaluate(use, loops[0].mapping or loops[0].items)) for use in uses]
    found = [value for value in values if isinstance(value, Seq | Map)]
    is_uniform = all(map(_is_uniform, found))
    is_needed = len(found) < len(values) or any(
        _is_tested(loop) or _may_be_null(_as_written(module, loop)) for loop in loops
    )
    if is_needed and not is_uniform and any(loop.gates and not loop.builder for loop in loops):
        raise Declined(
            FixReason.MIXED_TYPES,
            "The elements differ in type, so the list cannot be put behind its condition",
            "Give all elements the same attributes and types",
        )
    is_map = any(isinstance(value, Map) for value in found)
    if is_map and not all(isinstance(value, Map) for value in found):
        raise Declined(
            FixReason.MIXED_TYPES,
            "The collection is a map in one place and a list in another",
            "Declare its type",
        )
    is_computed = not all(_is_always_there(module, loop) for loop in loops)
    return CollectionType(
        is_set=any(isinstance(value, Seq) and value.kind == "set" for value in found),
        is_map=is_map,
        is_guarded=is_needed or (is_computed and is_uniform),
        is_uniform=is_uniform,
    )


def _as_written(module: Module, loop: Loop) -> Expr:
    """Return the collection's definition, or a variable's default."""
    expr = defined(module, loop.mapping or loop.items).expr
    variable = variable_at(module, address_of(expr))
    default = variable.body.arguments.get("default") if variable else None
    return default.expr if default else expr


def _may_be_null(expr: Expr) -> bool:
    match ungroup(expr):
        case Conditional(_, then, otherwise):
            return _may_be_null(then) or _may_be_null(otherwise)
        case Call("try" | "lookup", (*_, fallback)):
            return _may_be_null(fallback)
        case Literal(None):
            return True
    return False


def _is_always_there(module: Module, loop: Loop) -> bool:
    """Return whether the list can be evaluated with the gates closed.

    A local value is evaluated whatever the gates say, and what it writes out is never null.
    """
    items = loop.mapping or loop.items
    is_local = local_at(module, address_of(items.expr)) is not None
    return is_local and isinstance(defined(module, items).expr, TupleOf | ObjectOf | For)


def _is_tested(loop: Loop) -> bool:
    read = set(addresses_in(loop.items.expr))
    return any(read.intersection(addresses_in(gate.expr)) for gate in loop.gates)


def _is_uniform(collection: Seq | Map) -> bool:
    """Return whether the elements have one type.

    Elements of unknown types may differ, unless the collection has given them one.
    """
    items: list[Value] = list(members(collection))
    is_mixable = collection.kind in ("tuple", "object") and len(items) > 1
    if is_mixable and any(has_any(type_of(item)) and not is_known(item) for item in items):
        return False
    return len({type_of(item) for item in items}) <= 1
