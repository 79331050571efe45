"""Keys for a list that is flattened from nested `for`s, which must name both of their elements.

One user may be in two projects, and one project have two users, even if none does today.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pipeline.analysis.identity.keys import KeyRanking, field_rank, is_prose, is_setting
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import Code, defined, names_in
from pipeline.fix.strategies.for_each.elements import InstanceElements
from pipeline.fix.strategies.for_each.keys import KeyField, NaturalKey, is_unique
from pipeline.hcl.syntax import For, Literal, Name, ObjectOf, ungroup
from pipeline.terraform.configs.model import Module
from pipeline.terraform.values.model import Map

MAX_INNER_FIELDS = 3


class Nesting(NamedTuple):
    """The fields that come from the `outer` element alone, and those that come from the `inner`.

    The likeliest name is first. Prose and settings are left out.
    """

    outer: Sequence[str] = ()
    inner: Sequence[str] = ()


def nesting_of(module: Module, items: Code) -> Nesting:
    flattened = defined(module, items).operand_of("flatten")
    outer = defined(module, flattened).expr if flattened else None
    inner = ungroup(outer.value) if isinstance(outer, For) else None
    made = ungroup(inner.value) if isinstance(inner, For) else None
    if not (isinstance(outer, For) and isinstance(inner, For) and isinstance(made, ObjectOf)):
        return Nesting()
    fields = {
        name.value: value
        for name, value in made.items
        if isinstance(name, Literal) and isinstance(name.value, str)
        if not (is_prose(name.value) or is_setting((name.value,)))
    }
    ranked = sorted(fields, key=lambda f: (not isinstance(fields[f], Name), field_rank((f,))))

    def reading(loop: For) -> list[str]:
        return [f for f in ranked if names_in([fields[f]]) & {loop.key_name, loop.value_name}]

    return Nesting([f for f in reading(outer) if f not in reading(inner)], reading(inner))


def nested_key(
    key: NaturalKey,
    nesting: Nesting,
    listings: Sequence[InstanceElements],
    ranking: KeyRanking,
    *,
    has_unseen_lists: bool,
) -> NaturalKey:
    """Return the key with the fields that it lacks, or raise Declined if it needs some in vain."""

    def is_fit(name: str) -> bool:
        # A number may be an index, which would shift again.
        elements = (element for each in listings for element in each.elements.values())
        is_text = all(isinstance(e, Map) and isinstance(e.items.get(name), str) for e in elements)
        return is_text and not ranking.may_be_secret((name,))

    is_outer = [bool(part.path) and part.path[0] in nesting.outer for part in key.parts]
    if nesting.inner and all(is_outer):
        wider = NaturalKey((*key.parts, *(KeyField((name,)) for name in nesting.inner)))
        is_whole = len(nesting.inner) <= MAX_INNER_FIELDS and all(map(is_fit, nesting.inner))
        if is_whole and all(is_unique(wider, each) for each in listings):
            return wider
        raise _nothing_names("an element within its group", "a unique name")
    if not nesting.outer or any(is_outer):
        return key
    for name in filter(is_fit, nesting.outer):
        wider = NaturalKey((KeyField((name,)), *key.parts))
        if all(is_unique(wider, each) for each in listings):
            return wider
    if has_unseen_lists:
        raise _nothing_names("the group", "the outer key")
    return key


def _nothing_names(what: str, field: str) -> Declined:
    return Declined(
        FixReason.NO_KEY,
        f"The list is flattened from groups, and nothing that is known at plan time names {what}",
        f"Add {field} to each element, and run the fix again",
    )
