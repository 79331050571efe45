"""The worst removal from one collection, for one block."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pipeline.analysis.blast_radius.baseline import Baseline
from pipeline.analysis.blast_radius.costs import Cost, chain, cost_of
from pipeline.analysis.blast_radius.editable_collections import EditableCollection
from pipeline.analysis.blast_radius.readers import Readers
from pipeline.analysis.blast_radius.what_if import WhatIfPlan
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance


@dataclass(frozen=True)
class Removal:
    """Of the element at `position`. It reaches `blocks`, of all those that were asked about."""

    position: int
    cost: Cost
    trial: WhatIfPlan
    blocks: list[ExpandedBlock]


class PlanFails(Exception):
    """No removal that reaches the block leaves a configuration that can be planned."""


def worst_removal(
    bench: Baseline, lever: EditableCollection, blocks: Sequence[ExpandedBlock], readers: Readers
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
        if _moves_all(lever, trial):
            break
    if worst is None and has_failed:
        raise PlanFails
    return worst


def _reaches(bench: Baseline, trial: WhatIfPlan, block: ExpandedBlock) -> bool:
    return trial.disturbs(block, bench.subjects.measured[block.declaration])


def _moves_all(lever: EditableCollection, trial: WhatIfPlan) -> bool:
    """Whether each instance has an element to itself and changes, so no removal can be worse."""
    size, depth = len(lever.assigned), len(lever.reader.address) - 1
    if len(lever.candidates) == 1 or len(set(lever.assigned) - {None}) < size:
        return False
    changed = {effect.instance.address[depth].key for effect in trial.effects(lever.reader).found}
    return changed.issuperset(lever.reader.expansion.elements)


def _keeps_size(lever: EditableCollection, trial: WhatIfPlan) -> bool:
    twin = trial.twin(lever.reader)
    return twin is not None and len(twin.expansion.elements) == len(lever.assigned)


def _ownership(
    bench: Baseline, lever: EditableCollection, trial: WhatIfPlan, position: int
) -> Callable[[Instance], bool]:
    """Where no instance goes with the element, those that used it must take another."""
    if not _keeps_size(lever, trial):
        return lambda _: False
    keys = lever.reader.expansion.elements
    own = {key for key, at in zip(keys, lever.assigned, strict=True) if at == position}

    def is_own(instance: Instance) -> bool:
        return any(
            each.key in own
            and each.declaration in bench.subjects.measured
            and len(each.block.expansion.elements) == len(keys)
            for each in instance.ancestry()
        )

    return is_own


def append_shifts(bench: Baseline, lever: EditableCollection, worst: Removal) -> bool | None:
    """Whether adding an element at the end can shift others; None if that cannot be told.

    Appending is the reverse of removing the last element, so none has to be made up. Where the
    written order does not matter, the elements are sorted, and a new one may come first.
    """
    size = len(lever.listing.entries)
    is_fixed = _keeps_size(lever, worst.trial)
    if is_fixed and lever.source.wraps and len(lever.assigned) > size:
        return True
    last = size - 1
    trial = bench.trial(lever.removing(last))
    if not is_fixed and not any(_reaches(bench, trial, block) for block in worst.blocks):
        # The last element is filtered out, and a new one need not be.
        last = max((at for at in lever.assigned if at is not None), default=last)
        trial = bench.trial(lever.removing(last))
    plans = [trial.effects(block) for block in worst.blocks if _reaches(bench, trial, block)]
    if any(plan.fails for plan in plans):
        return None
    effects = [effect for plan in plans for effect in plan.found]
    if any(cost_of(effects, _ownership(bench, lever, trial, last)).harm):
        return True
    if not any(worst.cost.harm):
        return False if size > 1 else None
    reordered = bench.trial(lever.removing(worst.position, to_end=True))
    return not any(_reaches(bench, reordered, block) for block in worst.blocks)
