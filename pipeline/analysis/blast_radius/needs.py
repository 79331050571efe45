"""The changes that a removal needs whatever the keys are: those to what used the element."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache

from pipeline.analysis.blast_radius.baseline import Baseline
from pipeline.analysis.blast_radius.editable_collections import MAX_CHAIN, EditableCollection
from pipeline.analysis.blast_radius.what_if import BY_DAMAGE, Effect, WhatIfPlan, trace_of
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.bodies import expressions_of
from pipeline.terraform.evaluation.lookup import managed_in
from pipeline.terraform.evaluation.modules import Passed
from pipeline.terraform.plan.changes import Action
from pipeline.terraform.values.model import Unknown


class RemovalNeeds:
    """What removing the element at `position` has to change.

    An instance that used the element goes with it if its block shrinks. If the block keeps its
    size, the instance must take another element, as a server in a removed subnet must. So must
    all that are left of a block whose every instance used it, as by `aws_subnet.a[0]`, or
    reads something that has to be replaced for it, and whatever reads a data source that lists it.
    """

    def __init__(self, baseline: Baseline, collection: EditableCollection, position: int) -> None:
        self._baseline, self._collection, self._position = baseline, collection, position
        self._plan = baseline.plan_with(collection.without(position))
        keys = zip(collection.reader.expansion.elements, collection.assigned, strict=True)
        self._keys = {key for key, at in keys if at == position}
        self._users: dict[Instance, bool] = {}
        self._keeps_size = cache(lambda block: keeps_size(block, self._plan))
        self._effects = cache(lambda b: {e.instance: e for e in self._plan.effects(b).found})
        self._lost: dict[Instance, bool] = {}
        self._listers: dict[Instance, bool] = {}
        self._forcing = cache(self._forcing_arguments)
        self._all_lose = cache(self._every_peer_loses)

    def marked(self, effects: Iterable[Effect]) -> list[Effect]:
        """Return the effects, with `anyway` raised to what the removal needs of each."""
        return [effect._replace(anyway=self._anyway(effect)) for effect in effects]

    def _anyway(self, effect: Effect) -> Action | None:
        instance = effect.instance
        if effect.action in (Action.CREATE, Action.DELETE, effect.anyway):
            return effect.anyway
        if self._must_take_another(instance):
            return effect.action
        resized = [each for each in instance.ancestry() if not self._keeps_size(each.block)]
        outermost = min((each.block for each in resized), key=_depth, default=None)
        measured = self._baseline.positional_blocks.measured
        numbered = [
            each
            for each in instance.ancestry()
            if isinstance(each.key, int) or each.declaration in measured
        ]
        needed = [
            each
            for each in effect.differences
            if (
                all(_is_same_for_all(holder, instance, each.name) for holder in resized)
                and self._reads_user(instance, each.name, 0)
            )
            or (
                all(_is_same_for_all(holder, instance, each.name) for holder in numbered)
                and self._reads_lister(instance, each.name, 0)
            )
            or (outermost and self._all_lose(outermost, instance.declaration, each.name))
        ]
        if needed and len(needed) == len(effect.differences):
            return effect.action
        actions = [effect.anyway, *(each.effect for each in needed)]
        return min(max(actions, key=BY_DAMAGE.index), effect.action, key=BY_DAMAGE.index)

    def _must_take_another(self, instance: Instance) -> bool:
        """Return whether it is the element's own instance in a block that keeps its size."""
        return self._keeps_size(self._collection.reader) and any(
            each.key in self._keys
            and each.declaration in self._baseline.positional_blocks.measured
            and len(each.block.expansion.elements) == len(self._collection.assigned)
            for each in instance.ancestry()
        )

    def _every_peer_loses(self, holder: ExpandedBlock, declaration: Declaration, name: str) -> bool:
        """Return whether the argument changes in each instance, and so under any keys."""
        peers = [each for each in managed_in(holder) if each.declaration is declaration]
        return len(peers) > 1 and all(self._loses(each, name, 0) for each in peers)

    def _loses(self, instance: Instance, name: str, depth: int) -> bool:
        """Return whether the argument holds an ID, or the like, that the removal does away with."""
        return any(
            (read.attribute == "id" or isinstance(read.instance.attribute(read.attribute), Unknown))
            and self._is_lost(read.instance, depth + 1)
            for read in self._baseline.reads.of(instance, name)
        )

    def _is_lost(self, instance: Instance, depth: int) -> bool:
        """Return whether it would be destroyed or replaced even with stable keys."""
        if instance not in self._lost and depth < MAX_CHAIN:
            self._lost[instance] = False
            self._lost[instance] = any(
                not self._keeps_size(each.block) and self._stands_for_element(each)
                for each in instance.ancestry()
            ) or any(self._loses(instance, name, depth) for name in self._forcing(instance.block))
        return self._lost.get(instance, False)

    def _forcing_arguments(self, block: ExpandedBlock) -> list[str]:
        """Return the arguments for which the plan is sure to replace some instance."""
        effects = self._effects(block).values() if block.declaration.kind == "resource" else ()
        found = (each for effect in effects for each in effect.differences if not each.doubt)
        return sorted({each.name for each in found if each.effect is Action.REPLACE})

    def _reads_user(self, instance: Instance, name: str, depth: int) -> bool:
        reads = self._baseline.reads.of(instance, name)
        return any(self._uses_element(each.instance, depth + 1) for each in reads)

    def _reads_lister(self, instance: Instance, name: str, depth: int) -> bool:
        reads = self._baseline.reads.of(instance, name)
        return any(self._lists_element(each.instance, depth + 1) for each in reads)

    def _lists_element(self, instance: Instance, depth: int) -> bool:
        """Return whether it is a data source that is given the element, perhaps among others."""
        if instance.declaration.kind != "data" or not self._keeps_size(instance.block):
            return False
        if instance not in self._listers and depth < MAX_CHAIN:
            self._listers[instance] = False
            self._listers[instance] = any(
                self._reads_user(instance, name, depth) or self._reads_lister(instance, name, depth)
                for name in instance.block.argument_names
            )
        return self._listers.get(instance, False)

    def _uses_element(self, instance: Instance, depth: int) -> bool:
        if instance not in self._users and depth < MAX_CHAIN:
            self._users[instance] = False
            self._users[instance] = any(map(self._stands_for_element, instance.ancestry())) or any(
                self._reads_user(instance, name, depth) for name in self._following(instance)
            )
        return self._users.get(instance, False)

    def _stands_for_element(self, instance: Instance) -> bool:
        baseline, collection = self._baseline, self._collection
        if instance.block is collection.reader:
            return instance.key in self._keys
        is_shifted = instance.declaration in baseline.positional_blocks.measured
        edited = (collection.written, *collection.parallel) if is_shifted else ()
        matchers = (baseline.matcher(baseline.contents[written]) for written in edited)
        return any(each.find(baseline.words(instance)) == self._position for each in matchers)

    def _following(self, instance: Instance) -> Sequence[str]:
        """Return the arguments by which the instance may follow one that used the element."""
        if positional := self._baseline.positional_blocks.measured.get(instance.declaration):
            return positional.arguments
        if instance.declaration.kind == "data":
            # One that looks up several instances stands for none of them.
            reads = self._baseline.reads
            return [n for n in instance.block.argument_names if len(reads.of(instance, n)) == 1]
        is_managed = instance.declaration.kind == "resource"
        effect = self._effects(instance.block).get(instance) if is_managed else None
        return sorted(effect.arguments) if effect else ()


def _depth(block: ExpandedBlock) -> int:
    return len(block.address)


def _is_same_for_all(holder: Instance, instance: Instance, name: str) -> bool:
    """Return whether an argument owes nothing to the key of `holder`: it, or a call around it."""
    names = {name}
    if holder is not instance:
        trace = trace_of(instance, name) if name in instance.block.argument_names else ()
        names = {each.name for each in trace if type(each) is Passed and each.call is holder.block}
    exprs = [expr for each in names for expr in expressions_of(holder.declaration.body, each)]
    free = holder.evaluation.free_names
    return bool(exprs) and not any(free.of(expr) & {"count", "each"} for expr in exprs)


def keeps_size(block: ExpandedBlock, plan: WhatIfPlan) -> bool:
    """Return whether the block has as many instances after the edit as before."""
    after = plan.after(block)
    return after is not None and len(after.expansion.elements) == len(block.expansion.elements)
