"""The worst removal from one collection, for one block."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pipeline.terraform.blast.bench import Bench
from pipeline.terraform.blast.costs import Cost, chain, cost_of
from pipeline.terraform.blast.levers import Lever
from pipeline.terraform.blast.readers import Readers
from pipeline.terraform.blast.trials import Effect, Trial
from pipeline.terraform.evaluation.blocks import Block, Instance


@dataclass(frozen=True)
class Removal:
    """Of the element at `position`. It reaches `blocks`, of all those that were asked about."""

    position: int
    cost: Cost
    trial: Trial
    blocks: list[Block]


class Fails(Exception):
    """No removal that reaches the block leaves a configuration that can be planned."""


def worst_removal(
    bench: Bench, lever: Lever, blocks: Sequence[Block], readers: Readers
) -> Removal | None:
    """None if no removal changes any of the blocks. Raises Fails."""
    worst, has_failed = None, False
    for position in lever.candidates:
        trial = bench.trial(lever.removing(position))
        reached = [block for block in blocks if _reaches(bench, trial, block)]
        effects = chain(trial, reached, readers)
        has_failed |= effects is None
        if not effects:
            continue
        cost = cost_of(effects, _ownership(bench, lever, trial, position))
        if worst is None or cost.harm > worst.cost.harm:
            worst = Removal(position, cost, trial, reached)
        if position == lever.candidates[0] and _is_plain_shift(lever, trial):
            break
    if worst is None and has_failed:
        raise Fails
    return worst


def _reaches(bench: Bench, trial: Trial, block: Block) -> bool:
    return trial.disturbs(block, bench.subjects.measured[block.declaration])


def _is_plain_shift(lever: Lever, trial: Trial) -> bool:
    """Whether the lowest instance of a `count` went alone. Any other removal shifts fewer."""
    twin, size = trial.twin(lever.reader), len(lever.assigned)
    is_one_to_one = None not in lever.assigned and len(set(lever.assigned)) == size
    is_counted = is_one_to_one and lever.reader.declaration.count is not None
    return is_counted and twin is not None and len(twin.expansion.elements) == size - 1


def _ownership(
    bench: Bench, lever: Lever, trial: Trial, position: int
) -> Callable[[Instance], bool]:
    """Where no instance goes with the element, those that used it must take another."""
    elements, twin = lever.reader.expansion.elements, trial.twin(lever.reader)
    if twin is None or len(twin.expansion.elements) != len(elements):
        return lambda _: False
    own = {key for key, at in zip(elements, lever.assigned, strict=True) if at == position}

    def is_own(instance: Instance) -> bool:
        return any(
            each.key in own
            and each.declaration in bench.subjects.measured
            and len(each.block.expansion.elements) == len(elements)
            for each in instance.lineage()
        )

    return is_own


def append_shifts(bench: Bench, lever: Lever, worst: Removal) -> bool | None:
    """Whether adding an element at the end can shift others; None if that cannot be told.

    Appending is the reverse of removing the last element, so none has to be made up. Where the
    written order does not matter, the elements are sorted, and a new one may come first.
    """
    size = len(lever.listing.entries)
    last = max((at for at in lever.assigned if at is not None), default=size - 1)
    trial = bench.trial(lever.removing(last if None not in lever.assigned else size - 1))
    reached = [block for block in worst.blocks if _reaches(bench, trial, block)]
    plans = [trial.effects(block) for block in reached]
    if any(plan.fails for plan in plans):
        return None
    if _does_harm([effect for plan in plans for effect in plan.found]):
        return True
    if not any(worst.cost.harm):
        return False if size > 1 else None
    reordered = bench.trial(lever.removing(worst.position, to_end=True))
    return not any(_reaches(bench, reordered, block) for block in worst.blocks)


def _does_harm(effects: list[Effect]) -> bool:
    return any(cost_of(effects, lambda _: False).harm)
