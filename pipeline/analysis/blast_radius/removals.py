"""The worst removal from one collection, for one block."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

from pipeline.analysis.blast_radius.baseline import Baseline
from pipeline.analysis.blast_radius.chains import chain
from pipeline.analysis.blast_radius.costs import Cost, cost_of
from pipeline.analysis.blast_radius.editable_collections import EditableCollection
from pipeline.analysis.blast_radius.needs import RemovalNeeds, keeps_size
from pipeline.analysis.blast_radius.readers import Readers
from pipeline.analysis.blast_radius.what_if import Effect, WhatIfPlan
from pipeline.analysis.blast_radius.written_collections import WrittenCollection
from pipeline.terraform.evaluation.blocks import ExpandedBlock


@dataclass(frozen=True)
class Removal:
    """The removal of the element at `position`, and the `blocks` asked about that it reaches.

    The `collection` has as parallel the lists that this edit shortens too.
    """

    collection: EditableCollection
    position: int
    cost: Cost
    plan: WhatIfPlan
    blocks: list[ExpandedBlock]
    effects: list[Effect]


class PlanFails(Exception):
    """A removal leaves a configuration that cannot be planned, and no other does harm.

    `behind` are the collections that the broken parts are computed from. With `plans_alone`, an
    edit that leaves the parallel lists as they are can be planned, and does no harm.
    """

    def __init__(self, behind: Set[WrittenCollection]) -> None:
        self.behind, self.plans_alone = behind, False


def worst_removal(
    baseline: Baseline,
    collection: EditableCollection,
    blocks: Sequence[ExpandedBlock],
    readers: Readers,
) -> Removal | None:
    """Return the removal that does most harm, or None if none changes any of the blocks.

    Where the plan fails, equally long lists that the broken parts read are shortened too. Failing
    that, the collection is edited alone. Raises `PlanFails` if that does no harm or fails as well.
    """
    edited = collection
    while True:
        try:
            return _worst(baseline, edited, blocks, readers)
        except PlanFails as failure:
            if more := _counterparts(baseline, edited, failure.behind):
                edited = replace(edited, parallel=(*edited.parallel, *more))
                continue
            alone = replace(collection, parallel=())
            worst = _worst(baseline, alone, blocks, readers) if collection.parallel else None
            if worst is None or not any(worst.cost.harm):
                failure.plans_alone = bool(collection.parallel)
                raise
            return worst


def _counterparts(
    baseline: Baseline, collection: EditableCollection, among: Set[WrittenCollection]
) -> list[WrittenCollection]:
    others = among - {collection.written, *collection.parallel}
    return [
        written
        for written in sorted(others, key=lambda each: each.order)
        if len(entries := baseline.contents[written].entries)
        == len(collection.contents.entries)
        > 1
        and entries[0].key is None
    ]


def _worst(
    baseline: Baseline,
    collection: EditableCollection,
    blocks: Sequence[ExpandedBlock],
    readers: Readers,
) -> Removal | None:
    behind: set[WrittenCollection] = set()
    worst, has_failed = None, False
    for position in collection.candidates:
        plan = baseline.plan_with(collection.without(position))
        reached = [block for block in blocks if _reaches(baseline, plan, block)]
        effects = chain(plan, reached, readers)
        if effects == []:
            continue
        if effects is None or plan.broken is not None:
            has_failed = True
            behind |= plan.broken or set()
            continue
        effects = RemovalNeeds(baseline, collection, position).marked(effects)
        cost = cost_of(effects)
        if worst is None or cost.harm > worst.cost.harm:
            worst = Removal(collection, position, cost, plan, reached, effects)
        if any(cost.harm) and _moves_all(collection, plan):
            break
    if has_failed and not (worst and any(worst.cost.harm)):
        raise PlanFails(behind)
    return worst


def _reaches(baseline: Baseline, plan: WhatIfPlan, block: ExpandedBlock) -> bool:
    return plan.disturbs(block, baseline.positional_blocks.measured[block.declaration])


def _feels(baseline: Baseline, plan: WhatIfPlan, block: ExpandedBlock) -> bool:
    """Return whether the edit shifts the block, if only by what `each.value` brings to a key."""
    return _reaches(baseline, plan, block) or any(cost_of(plan.effects(block).found).harm)


def _moves_all(collection: EditableCollection, plan: WhatIfPlan) -> bool:
    """Return whether each instance has its own element and changes, so that nothing is worse."""
    size, depth = len(collection.assigned), len(collection.reader.address) - 1
    if len(collection.candidates) == 1 or len(set(collection.assigned) - {None}) < size:
        return False
    changed = {
        effect.instance.address[depth].key for effect in plan.effects(collection.reader).found
    }
    return changed.issuperset(collection.reader.expansion.elements)


def append_shifts(baseline: Baseline, worst: Removal) -> bool | None:
    """Return whether adding an element at the end can shift others; None if that cannot be told.

    Appending is the reverse of removing the last element, so none has to be made up. Where the
    written order does not matter, the elements are sorted, and a new one may come first.
    """
    collection = worst.collection
    size = len(collection.contents.entries)
    is_fixed = keeps_size(collection.reader, worst.plan)
    if is_fixed and collection.source.wraps and len(collection.assigned) > size:
        return True
    last = size - 1
    plan = baseline.plan_with(collection.without(last))
    if not is_fixed and not any(_reaches(baseline, plan, block) for block in worst.blocks):
        # The last element is filtered out, and a new one need not be.
        last = max((at for at in collection.assigned if at is not None), default=last)
        plan = baseline.plan_with(collection.without(last))
    reached = [block for block in worst.blocks if _reaches(baseline, plan, block)]
    # Another block with a size of its own loses its element to a removal, but not to an addition.
    pools = [
        block
        for block in reached
        if block.declaration is not collection.reader.declaration
        and (after := plan.after(block))
        and after.expansion.keys == block.expansion.keys
    ]
    if any(len(block.expansion.elements) > size for block in pools):
        return True
    plans = [plan.effects(block) for block in reached if block not in pools]
    if any(plan.fails for plan in plans):
        return None
    effects = [effect for plan in plans for effect in plan.found]
    cost = cost_of(RemovalNeeds(baseline, collection, last).marked(effects))
    if cost.harm[0] or cost.harm[1] > cost.undetermined:
        return True
    if not any(worst.cost.harm):
        return False if size > 1 and not cost.undetermined else None
    reordered = baseline.plan_with(collection.without(worst.position, to_end=True))
    if not any(_feels(baseline, reordered, block) for block in worst.blocks):
        return True
    return None if cost.undetermined else False
