"""Applies providers' quirks to the differences that an argument's schema alone gives."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.bodies import is_absent
from pipeline.terraform.plan.changes import Action, Difference
from pipeline.terraform.plan.comparison import loosened, same
from pipeline.terraform.plan.documents import is_same_document
from pipeline.terraform.providers import quirks
from pipeline.terraform.states.prior import PriorInstance
from pipeline.terraform.values.model import Map, Seq
from pipeline.terraform.values.unknowns import is_known, peel, unmark


def with_quirks(
    found: Iterable[Difference], prior: PriorInstance, instance: Instance
) -> Iterator[Difference]:
    """Yield the differences, made certain, doubtful or dropped as the provider's quirks require."""
    for difference in found:
        if (restates := _restates_implied_block(difference, instance)) is not None:
            yield from () if restates else [difference._replace(doubt=None)]
        elif _is_respelled(difference):
            yield difference._replace(doubt="the provider may treat the two spellings as one")
        elif _only_nulls_differ(difference, instance):
            yield difference._replace(effect=Action.UPDATE, doubt=None)
        elif difference.doubt is None or len(difference.path) > 1:
            yield difference
        elif _names_it_anew(difference, prior, instance) or _rewrites_opaque_text(difference):
            yield difference._replace(doubt=None)
        elif not _is_empty_map_for_none(difference, instance):
            yield difference


def _restates_implied_block(difference: Difference, instance: Instance) -> bool | None:
    """Return whether a new block is the one that the object has anyway; None if we cannot tell."""
    implied = quirks.IMPLIED_BLOCKS.get((instance.declaration.type, *difference.path))
    if implied is None or not is_absent(difference.before, instance.member(difference.name)):
        return None
    match unmark(difference.after):
        case Seq((Map(written),)):
            if any(
                same(implied[name], written[name]) is False for name in implied.keys() & written
            ):
                return False
            return same(Map(implied), Map({**implied, **written})) or None
    return None


def _is_respelled(difference: Difference) -> bool:
    spelling = quirks.SPELLINGS.get(str(difference.path[-1]))
    old, new = peel(difference.before), peel(difference.after)
    if spelling and isinstance(old, str) and isinstance(new, str):
        return old != new and spelling.normal(old) == spelling.normal(new)
    return False


def _only_nulls_differ(difference: Difference, instance: Instance) -> bool:
    """Return whether triggers differ only in keys that hold null, which replaces nothing."""
    provider = instance.declaration.type.partition("_")[0]
    if (provider, difference.name) not in quirks.TRIGGERS_IGNORING_NULL:
        return False
    sides = [peel(side) or Map({}) for side in (difference.before, difference.after)]
    return all(map(is_known, sides)) and bool(same(*map(loosened, sides)))


def _rewrites_opaque_text(difference: Difference) -> bool:
    """Return whether text that is only stored changes, though it is the same as JSON."""
    old, new = peel(difference.before), peel(difference.after)
    return (
        difference.name in quirks.OPAQUE_TEXT
        and is_same_document(old, new)
        and same(old, new) is False
    )


def _names_it_anew(difference: Difference, prior: PriorInstance, instance: Instance) -> bool:
    """Return whether a name or name prefix that is now set cannot be what the object has."""
    name, after = difference.name, peel(difference.after)
    if difference.before is not None or not isinstance(after, str) or not after:
        return False
    generated = quirks.GENERATED_NAMES
    if name.endswith(generated.suffix):
        return isinstance(peel(prior.argument(name.removesuffix(generated.suffix))), str)
    return instance.member(name + generated.suffix) is not None and not generated.may_include(after)


def _is_empty_map_for_none(difference: Difference, instance: Instance) -> bool:
    """Return whether `{}` and null trade places in a type that does not tell them apart."""
    member = instance.member(difference.name)
    if not (quirks.takes_empty_map_for_null(instance.block.schema) and member) or member.computed:
        return False
    sides = (peel(difference.before), peel(difference.after))
    return all(side is None or (isinstance(side, Map) and not side.items) for side in sides)
