"""Gives a strategy a second try at the blocks that it refused for want of callers or instances."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set

from pipeline.fix.callers.trials import example_trials, trials_for
from pipeline.fix.callers.wider_usage import WiderUsage, outside_callers
from pipeline.fix.moves import suppliers
from pipeline.fix.outcomes import Flag, Target
from pipeline.fix.proposals import Offer, Propose, Refusal, Rewrite
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.targets import targets_by_block
from pipeline.fix.usage import TRIAL, ModuleUsage, ModuleUse, Trial
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.evaluation.environment import Environment

_FOR_WANT_OF_CALLERS = frozenset(
    {
        FixReason.NO_INSTANCES,
        FixReason.UNKNOWN_CALLERS,
        FixReason.REMOTE_CALLER,
        FixReason.CALLER_IN_OTHER_REPOSITORY,
    }
)


def proposals_of(
    propose: Propose, usage: ModuleUsage, offer: Offer, flags: Set[Flag]
) -> list[Rewrite | Refusal]:
    """Return the strategy's proposals. Of two refusals of one finding, the later counts."""
    first = [_unless_called_outside(usage, each) for each in propose(usage, offer)]
    rewrites = [each for each in first if isinstance(each, Rewrite)]
    refusals = [each for each in first if isinstance(each, Refusal)]
    refused = {
        t for each in refusals if each.why.code in _FOR_WANT_OF_CALLERS for t in each.targets
    }
    for proposal in _second_tries(propose, usage, offer, refused):
        if isinstance(proposal, Refusal):
            refusals.append(proposal)
            continue
        # The first try may have converted the part of a chain that needs no callers.
        rivals = [each for each in rewrites if not set(each.rekeyed).isdisjoint(proposal.rekeyed)]
        if not rivals or (proposal.flags <= flags and _holds(proposal, rivals)):
            rewrites = [*(each for each in rewrites if each not in rivals), proposal]
    taken = {target for each in rewrites for target in each.targets}
    left = (r._replace(targets=[t for t in r.targets if t not in taken]) for r in refusals)
    return [*rewrites, *left]


def _holds(rewrite: Rewrite, others: Sequence[Rewrite]) -> bool:
    return all(set(rewrite.rekeyed).issuperset(each.rekeyed) for each in others)


def _unless_called_outside(usage: ModuleUsage, proposal: Rewrite | Refusal) -> Rewrite | Refusal:
    for folder in sorted(proposal.placement.exposed) if isinstance(proposal, Rewrite) else ():
        if callers := outside_callers(usage, usage.loader.module(folder)):
            why = Declined(
                FixReason.CALLER_IN_OTHER_REPOSITORY,
                f"A caller in {callers[0].loader.tree.repo} would get no moved blocks",
                "Convert it by hand, and give each caller its moves with tfaudit moves",
            )
            return Refusal(proposal.targets, why)
    return proposal


def _second_tries(
    propose: Propose, usage: ModuleUsage, offer: Offer, refused: Set[Target]
) -> Iterator[Rewrite | Refusal]:
    if not refused:
        return
    targets = targets_by_block(usage, offer.targets)
    alike: dict[tuple[tuple[Trial, ...], frozenset[Environment]], set[Target]] = defaultdict(set)
    for blocks in _related(usage, targets):
        own = {targets[block] for block in blocks}
        if not own.isdisjoint(refused) and any(map(offer.is_wanted, own)):
            module = usage.loader.module(targets[blocks[0]].folder)
            settled = _settled(usage, module, blocks)
            real = WiderUsage(usage, (), settled).uses(module)
            alike[_trials(usage, module, blocks, real), settled] |= own
    for about, own in alike.items():
        for each in propose(WiderUsage(usage, *about), offer._replace(is_wanted=own.__contains__)):
            tried = [target for target in each.targets if target in own & refused]
            if tried and isinstance(each, Rewrite):
                yield each
            elif tried and isinstance(each, Refusal) and not _blames_a_trial(each.why):
                yield each._replace(targets=tried)


def _blames_a_trial(why: Declined) -> bool:
    """Return whether only the inputs of a trial fall short, so that the first reason stands."""
    return why.code is FixReason.UNKNOWN_COLLECTION and TRIAL in str(why)


def _related(usage: ModuleUsage, targets: Mapping[Declaration, Target]) -> list[list[Declaration]]:
    """Return the blocks in groups that follow each other within a module."""
    groups = {block: [block] for block in targets}
    for follower, leaders in usage.positions.leaders.items():
        for leader in (each for each in leaders if each.module is follower.module):
            one, other = groups.get(follower.declaration), groups.get(leader.declaration)
            if one and other and one is not other:
                other += one
                groups |= dict.fromkeys(one, other)
    distinct = {id(group): group for group in groups.values()}.values()
    return [sorted(group, key=targets.__getitem__) for group in distinct]


def _settled(
    usage: ModuleUsage, module: Module, blocks: Sequence[Declaration]
) -> frozenset[Environment]:
    """Return the libraries above the module whose own callers have no say in the instances."""
    exprs = [each.expr for block in blocks if (each := block.count or block.for_each)]
    settled: list[Environment] = []
    for owner in (usage, *outside_callers(usage, module)):
        if libraries := list(filter(owner.is_library, owner.environments(module))):
            supplied = suppliers(owner, module, exprs)
            settled += [each for each in libraries if each.module not in supplied]
    return frozenset(settled)


def _trials(
    usage: ModuleUsage, module: Module, blocks: Sequence[Declaration], real: Sequence[ModuleUse]
) -> tuple[Trial, ...]:
    """Return the trials of the blocks. Inputs are made up unless a real caller has instances."""
    found = []
    if any(map(usage.is_library, usage.environments(module))):
        own = (use for use in real if usage.has(use.environment))
        shown = {use for use in own if usage.roles.is_showcase(use.environment.root)}
        real = [use for use in real if use not in shown]
    for block in (each for each in blocks if each.count or each.for_each):
        is_off = all(use.module.block_for(block).expansion.keys == [] for use in real)
        found += (trials_for if is_off else example_trials)(usage, module, block)
    return tuple(dict.fromkeys(found))
