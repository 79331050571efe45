"""Proposes a map of today's numbers for each block whose keys are stable and whose values shift."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pipeline.analysis.identity.keys import KeyRanking
from pipeline.fix.outcomes import POSITIONAL_VALUE, Target, target_of
from pipeline.fix.placement import no_instances
from pipeline.fix.proposals import JointSplices, Offer, Refusal, Rewrite
from pipeline.fix.reasons import Declined, FixReason, declining_the_intricate
from pipeline.fix.safety import check_readable, is_overridden
from pipeline.fix.source.expressions import Code, addresses_in, block_at
from pipeline.fix.strategies.evaluating import evaluate
from pipeline.fix.strategies.for_each.counts import is_same
from pipeline.fix.strategies.for_each.elements import InstanceElements, unusable
from pipeline.fix.strategies.for_each.freezing import freezing_of, pairings_of
from pipeline.fix.strategies.for_each.keys import natural_key
from pipeline.fix.strategies.for_each.loop import Loop, follows
from pipeline.fix.strategies.for_each.selections import NumberUse, PositionUses, needs_position
from pipeline.fix.strategies.frozen.offering import frozen_note, placement_of, trial_inputs
from pipeline.fix.strategies.frozen_values.nested import nested_site
from pipeline.fix.strategies.frozen_values.rewriting import FrozenSite, site_splices
from pipeline.fix.strategies.frozen_values.sites import PositionSite, position_sites
from pipeline.fix.targets import has_state, targets_by_block
from pipeline.fix.usage import ModuleUsage, ModuleUse
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.lineage.repetitions import Repetition
from pipeline.terraform.values.model import Map, Seq


def find(usage: ModuleUsage) -> list[Target]:
    """Return the `positional-value` findings."""
    return [target_of(POSITIONAL_VALUE, each.module, each.declaration) for each in _shifting(usage)]


def _shifting(usage: ModuleUsage) -> list[Repetition]:
    positions, own = usage.positions, set(usage.group.modules)
    return [
        each
        for each in positions.repetitions
        if each.construct == "for_each" and has_state(usage, each.module, each.declaration)
        if each.module in own and each not in positions.positional and positions.value_sources(each)
    ]


def propose(usage: ModuleUsage, offer: Offer) -> Iterator[Rewrite | Refusal]:
    targets = targets_by_block(usage, filter(offer.is_wanted, offer.targets))
    for repetition in _shifting(usage):
        if target := targets.get(repetition.declaration):
            try:
                with declining_the_intricate():
                    rewrite = _rewrite(usage, repetition, target)
            except Declined as why:
                yield Refusal([target], why)
            else:
                yield rewrite


def _rewrite(usage: ModuleUsage, repetition: Repetition, target: Target) -> Rewrite:
    module, block = repetition.module, repetition.declaration
    usage.once(check_readable, module)
    if is_overridden(module):
        reason = "An override file may change how the value is worked out"
        raise Declined(FixReason.OVERRIDE_FILE, reason, "Merge the override first")
    shapes = [each.dependence.source for each in usage.positions.value_sources(repetition)]
    ranking = KeyRanking([], list(set(shapes)))
    found = (
        (nested_site if site.outer else _frozen)(usage, module, block, site, ranking)
        for site in position_sites(module, block)
    )
    sites = list(filter(None, found))
    if not sites:
        raise Declined(
            FixReason.INDEX_AS_VALUE,
            "The position is not worked out in this module by index() or a for over a named list",
            "Store today's value with each element, and read it from there",
        )
    if not any(site.loop.parallels for site in sites):
        _check_no_shifting_selection(usage, repetition)
    for read in (each for site in sites for each in site.loop.parallels):
        _check_not_positional(usage, module, read.collection)
    maps = [frozen for site in sites for frozen in site.freezing.maps]
    is_zipped = not maps and any(site.loop.parallels for site in sites)
    if is_zipped and not any(each.site.is_own for each in sites):
        raise Declined(
            FixReason.PARALLEL_LIST,
            "The position only joins two lists into a map, which zipmap would do no differently",
            "Merge the lists into one map",
        )
    placement = placement_of(usage, module, block, maps)
    return Rewrite(
        [target],
        JointSplices(site_splices, sites),
        [module],
        note=f"No instance moves.{frozen_note(maps)}",
        warning="The plan fails unless the two lists are equally long." * is_zipped,
        rekeyed=[(module, block)],
        placement=placement,
        trial_inputs=trial_inputs(maps, block),
        brings_siblings=True,
    )


def _check_no_shifting_selection(usage: ModuleUsage, repetition: Repetition) -> None:
    """Raise Declined if the number later selects from a list that shifts with the block's own."""
    positions = usage.positions
    for each in (source.dependence for source in positions.value_sources(repetition)):
        own = {route.origin for route in positions.routes(each.source)}
        selected = positions.shifting_routes(each.selected) if each.selected else []
        if any(route.origin in own or route.origin.kind == "block" for route in selected):
            raise needs_position(each.argument or "for_each", "selects from a list that shifts too")


def _check_not_positional(usage: ModuleUsage, module: Module, listed: Code) -> None:
    """Raise Declined if the list is of a block's instances, which would go on shifting."""
    block = block_at(module, next(iter(addresses_in(listed.expr)), None))
    if block and any(each.declaration is block for each in usage.positions.positional):
        raise follows(block)


def _is_over_a_list(uses: Sequence[ModuleUse], site: PositionSite) -> bool:
    """Return whether the site's index is a position. That of a map or a set is a key."""
    values = (evaluate(use, site.items) for use in uses)
    is_keyed = (isinstance(v, Map) or (isinstance(v, Seq) and v.kind == "set") for v in values)
    return site.binder is None or not any(is_keyed)


def _frozen(
    usage: ModuleUsage, module: Module, block: Declaration, site: PositionSite, ranking: KeyRanking
) -> FrozenSite | None:
    if not _is_over_a_list(usage.uses(module), site):
        return None
    # Only a resource's own read, and its precondition, are left out where it has no instances.
    listings, is_guarded = [], site.is_own and block.kind == "resource"
    for use in usage.uses(module):
        items = evaluate(use, site.items)
        if isinstance(items, Seq):
            listings += [InstanceElements(use, dict(enumerate(items.items)))] if items.items else []
        elif not is_guarded or use.module.block_for(block).expansion.keys != []:
            raise unusable(use, "The list", items, FixReason.UNKNOWN_COLLECTION)
    if not listings:
        raise no_instances(usage, module)
    loop = Loop(block, site.items, positions=(site.position,))
    for each in PositionUses(module, loop.positions).in_code(site.argument.name, site.region):
        if isinstance(each, NumberUse):
            loop.numbers.append(each)
        elif each.first_if:
            raise needs_position(each.argument, "selects by it only under a condition")
        elif is_same(module, each.collection, site.items) and not each.is_computed:
            loop.reads.append(each)
        else:
            loop.parallels.append(each)
    key = natural_key(listings, ranking)
    freezing = freezing_of(usage, module, loop, key, pairings_of(usage, module, loop, listings))
    return FrozenSite(module, site, loop, key, freezing)
