"""Keys for a list that is flattened from nested `for`s, which must name both of their elements.

One user may be in two projects, and one project have two users, even if none does today.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pipeline.analysis.identity.keys import KeyRanking, field_rank, is_prose, is_setting, is_shared
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import Code, defined, names_in
from pipeline.fix.strategies.for_each.counts import ungated
from pipeline.fix.strategies.for_each.elements import InstanceElements
from pipeline.fix.strategies.for_each.keys import KeyField, NaturalKey, is_unique
from pipeline.hcl.syntax import Call, Conditional, Expr, For, Literal, Name, ObjectOf, ungroup
from pipeline.terraform.configs.model import Module
from pipeline.terraform.values.model import Map

MAX_INNER_FIELDS = 3


class Nesting(NamedTuple):
    """The fields that come from the `outer` element alone, and those that come from the `inner`.

    The likeliest name is first. Prose and settings are left out. The `counting` ones are made from
    a loop's key, which may be an index.
    """

    outer: Sequence[str] = ()
    inner: Sequence[str] = ()
    counting: Sequence[str] = ()


def nesting_of(module: Module, items: Code, listings: Sequence[InstanceElements]) -> Nesting:
    if len(loops := _loops_in(module, items)) < 2:
        return Nesting()
    *outer, inner = loops
    fields = {
        name: value
        for name, value in _fields(ungroup(inner.value), listings).items()
        if not (is_prose(name) or is_setting((name,)))
    }
    ranked = sorted(fields, key=lambda f: (not isinstance(fields[f], Name), field_rank((f,))))

    def reading(*names: str | None) -> list[str]:
        return [f for f in ranked if not names_in([fields[f]]).isdisjoint(names)]

    own = reading(inner.key_name, inner.value_name)
    bound = (name for each in outer for name in (each.key_name, each.value_name))
    shared = [f for f in reading(*bound) if f not in own]
    return Nesting(shared, own, reading(*(each.key_name for each in loops)))


def _loops_in(module: Module, items: Code) -> list[For]:
    """Return the `for`s whose results are joined into one collection, outermost first."""
    made = defined(module, ungated(module, items)[0])
    match made.expr:
        case Call("flatten" | "distinct" | "values", (joined,)) | Call("merge", (joined,), True):
            return _loops_in(module, made.part(joined))
        case For(value=value) as loop:
            is_joined = isinstance(ungroup(value), For | Call | Conditional)
            return [loop, *(_loops_in(module, made.part(value)) if is_joined else ())]
    return []


def _fields(made: Expr, listings: Sequence[InstanceElements]) -> dict[str, Expr]:
    """Return what each field of an object, or of a `merge` with one other value, is made from."""
    parts = (
        [*map(ungroup, made.args)] if isinstance(made, Call) and made.name == "merge" else [made]
    )
    written = {
        name.value: value
        for part in parts
        if isinstance(part, ObjectOf)
        for name, value in part.items
        if isinstance(name, Literal) and isinstance(name.value, str)
    }
    others = [part for part in parts if not isinstance(part, ObjectOf)]
    if not (written and len(others) == 1):
        return written
    elements = (element for each in listings for element in each.elements.values())
    return {name: others[0] for e in elements if isinstance(e, Map) for name in e.items} | written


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
        # An index would shift again.
        kinds = (str,) if name in nesting.counting or not is_shared((name,)) else (str, int)
        elements = (element for each in listings for element in each.elements.values())
        is_plain = all(isinstance(e, Map) and type(e.items.get(name)) in kinds for e in elements)
        return is_plain and not ranking.may_be_secret((name,))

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
