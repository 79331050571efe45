"""Keys for a list that is flattened from nested `for`s, whose inner elements may repeat."""

from __future__ import annotations

from collections.abc import Sequence

from pipeline.analysis.identity.keys import field_rank, is_prose, is_setting
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import Code, defined, names_in
from pipeline.fix.strategies.for_each.elements import InstanceElements
from pipeline.fix.strategies.for_each.keys import KeyField, NaturalKey, is_unique
from pipeline.hcl.syntax import Expr, For, Literal, Name, ObjectOf, ungroup
from pipeline.terraform.configs.model import Module
from pipeline.terraform.values.model import Map


def with_outer_field(
    key: NaturalKey, fields: Sequence[str], listings: Sequence[InstanceElements], *, is_needed: bool
) -> NaturalKey:
    """Return the key, with one of the `fields` that name the outer element if it has none.

    One user may be in two projects, even if none is today.
    """
    if not fields or any(part.path[:1] == (name,) for part in key.parts for name in fields):
        return key
    # A number may be the outer index, which would shift again.
    for name in (name for name in fields if all(_is_text(each, name) for each in listings)):
        wider = NaturalKey((KeyField((name,)), *key.parts))
        if all(is_unique(wider, each) for each in listings):
            return wider
    if is_needed:
        raise Declined(
            FixReason.NO_KEY,
            "The list is flattened from groups that may share an element, and no field that is"
            " known at plan time names the group",
            "Add the outer key to each element, and run the fix again",
        )
    return key


def _is_text(listing: InstanceElements, name: str) -> bool:
    elements = listing.elements.values()
    return all(isinstance(e, Map) and isinstance(e.items.get(name), str) for e in elements)


def outer_fields(module: Module, items: Code) -> list[str]:
    """Return the fields that come from the outer element alone, the likeliest name first."""
    flattened = defined(module, items).operand_of("flatten")
    outer = defined(module, flattened).expr if flattened else None
    inner = ungroup(outer.value) if isinstance(outer, For) else None
    made = ungroup(inner.value) if isinstance(inner, For) else None
    if not (isinstance(outer, For) and isinstance(inner, For) and isinstance(made, ObjectOf)):
        return []

    def is_outer(value: Expr) -> bool:
        names = names_in([value])
        is_own = names.isdisjoint([inner.key_name, inner.value_name])
        return is_own and not names.isdisjoint([outer.key_name, outer.value_name])

    found = {
        name.value: (not isinstance(value, Name), field_rank((name.value,)))
        for name, value in made.items
        if isinstance(name, Literal) and isinstance(name.value, str) and is_outer(value)
        if not (is_prose(name.value) or is_setting((name.value,)))
    }
    return sorted(found, key=found.__getitem__)
