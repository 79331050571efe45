"""The cost of an edit to a block and to whatever follows it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from pipeline.analysis.blast_radius.readers import REPETITION, TRIGGER, Readers
from pipeline.analysis.blast_radius.what_if import Effect, WhatIfPlan
from pipeline.terraform.configs.addresses import names_of
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.plan.changes import Action


@dataclass(frozen=True)
class Cost:
    """What an edit plans, counted in resource instances.

    One that is destroyed here and created under another key is replaced. Stable keys would destroy
    as many, and leave the `undetermined` ones alone.
    """

    updated: int
    replaced: int
    destroyed: int
    undetermined: int
    keyed_updated: int
    keyed_replaced: int
    replaced_types: tuple[str, ...]

    @property
    def harm(self) -> tuple[int, int]:
        """The number of needless replacements, then that of all needless changes."""
        replaced = self.replaced - self.keyed_replaced
        return replaced, replaced + self.updated - self.keyed_updated + self.undetermined


def chain(
    plan: WhatIfPlan, heads: Sequence[ExpandedBlock], readers: Readers
) -> list[Effect] | None:
    """Return the effects on the blocks and on those they change, or None if any fails to plan."""
    blocks = dict.fromkeys(heads)
    seen: set[tuple[ModuleInstance, str]] = set()
    for block in (pending := list(heads)):
        if plan.effects(block).fails:
            return None
        for reader, argument in readers.of(block, seen) if plan.effects(block).found else ():
            if reader not in blocks and _follows(plan, reader, argument):
                blocks[reader] = None
                pending.append(reader)
    effects = (effect for block in blocks for effect in plan.effects(block).found)
    return list({effect.instance: effect for effect in effects}.values())


def _follows(plan: WhatIfPlan, reader: ExpandedBlock, argument: str) -> bool:
    return any(
        argument in (REPETITION, TRIGGER, *effect.arguments) or effect.action is Action.DELETE
        for effect in plan.effects(reader).found
    )


def cost_of(effects: Iterable[Effect], is_own: Callable[[Instance], bool]) -> Cost:
    """Return the effects' cost. An instance that `is_own` used the element, so it has to change."""
    actual: Counter[Action] = Counter()
    keyed: Counter[Action | None] = Counter()
    deleted: Counter[tuple[tuple[str, ...], str]] = Counter()
    created = deleted.copy()
    types = set()
    for instance, action, anyway, _ in effects:
        if action in (Action.CREATE, Action.DELETE):
            moved = created if action is Action.CREATE else deleted
            moved[names_of(instance.address), instance.declaration.type] += 1
            continue
        unavoidable = action if is_own(instance) else anyway
        if action is not Action.UNKNOWN or unavoidable is None:
            actual[action] += 1
            keyed[unavoidable] += 1
        if action is Action.REPLACE and unavoidable is not action:
            types.add(instance.declaration.type)
    again = deleted & created
    resources = Counter({block: number for block, number in again.items() if block[1]})
    return Cost(
        updated=actual[Action.UPDATE],
        replaced=actual[Action.REPLACE] + resources.total(),
        destroyed=(deleted - created).total(),
        undetermined=actual[Action.UNKNOWN] + (again - resources).total(),
        keyed_updated=keyed[Action.UPDATE],
        keyed_replaced=keyed[Action.REPLACE],
        replaced_types=tuple(sorted(types.union(type_ for _, type_ in resources))),
    )
