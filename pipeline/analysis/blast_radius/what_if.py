"""One what-if edit, planned only for the blocks that are asked about."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence, Set
from functools import cached_property
from typing import NamedTuple

from pipeline.analysis.blast_radius.breakage import Breakage
from pipeline.analysis.blast_radius.positional_blocks import PositionalBlock, PositionalBlocks
from pipeline.analysis.blast_radius.written_collections import WrittenCollection
from pipeline.terraform.evaluation.blocks import AttributeRead, ExpandedBlock, Instance
from pipeline.terraform.evaluation.bodies import expressions_of
from pipeline.terraform.evaluation.edits import Edit
from pipeline.terraform.evaluation.lookup import first_unknown, locate, managed_in
from pipeline.terraform.evaluation.modules import Passed
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.actions import PlannedAction
from pipeline.terraform.plan.causes import Causes
from pipeline.terraform.plan.changes import Action, Difference
from pipeline.terraform.plan.planned_attributes import PlannedAttributes
from pipeline.terraform.states.inferred import InferredState
from pipeline.terraform.states.recorded import RecordedState
from pipeline.terraform.values.model import Cause, Reason, Value
from pipeline.terraform.values.unknowns import reasons_in, symbol_of

BY_DAMAGE = (None, Action.CREATE, Action.UPDATE, Action.UNKNOWN, Action.DELETE, Action.REPLACE)


class Effect(NamedTuple):
    """What happens to an instance, and what would `anyway`, with stable keys.

    The instance is that of the state, unless it is created. `after` is what it becomes.
    """

    instance: Instance
    action: Action
    anyway: Action | None = None
    differences: Sequence[Difference] = ()
    after: Instance | None = None

    @property
    def arguments(self) -> set[str]:
        """The names of the arguments that change."""
        return {difference.name for difference in self.differences}

    @property
    def is_needless(self) -> bool:
        """Whether an instance that keeps its address changes more than with stable keys."""
        if self.anyway is Action.REPLACE:
            return False
        return self.action not in (Action.CREATE, Action.DELETE, self.anyway)


class Effects(NamedTuple):
    """The effects on one block. It `fails` if Terraform would refuse what the edit leaves there."""

    found: list[Effect]
    fails: bool


class WhatIfPlan:
    """The plan for an edit to the `edited` collections.

    It is asked about the blocks of the baseline, whose traces hold the collections that were read.
    """

    def __init__(
        self,
        before: InferredState | RecordedState,
        edits: Sequence[Edit],
        edited: Set[WrittenCollection],
        positional_blocks: PositionalBlocks,
        breakage: Breakage,
    ) -> None:
        self._breakage = breakage
        old = self._before = before.configuration
        attributes = PlannedAttributes(before, old.loader, old.environment, old.catalogue, edits)
        self._actions, self._after = attributes.actions, attributes.actions.after
        self._causes = Causes(self._actions, attributes.sources, {}, {})
        self._edited, self._positional_blocks = edited, positional_blocks
        self._effects: dict[ExpandedBlock, Effects] = {}
        self._shared: dict[ExpandedBlock, set[str]] = {}
        self._shifted: dict[ExpandedBlock, bool] = {}

    @cached_property
    def broken(self) -> Set[WrittenCollection] | None:
        """The collections behind all that the edit breaks, or None if it breaks nothing."""
        return self._breakage.of(self._after, self._edited)

    def after(self, block: ExpandedBlock) -> ExpandedBlock | None:
        """Return the block after the edit, unless the module around it is gone."""
        return counterpart(block, self._after)

    def disturbs(self, block: ExpandedBlock, positional: PositionalBlock) -> bool:
        """Return whether the edit reaches the block's keys or positions. Cheaper than a plan."""
        after = self.after(block)
        if after is None:
            return False
        if after.expansion.keys != block.expansion.keys:
            return True
        if positional.picks_inside:
            return bool(self.effects(block).found)
        return any(
            symbol_of(old.argument(name)) != symbol_of(new.argument(name))
            for old, new in zip(block.instances(), after.instances(), strict=True)
            for name in positional.arguments
        )

    def effects(self, block: ExpandedBlock) -> Effects:
        """Return the effects on the block's instances or, for a module call, on all they hold."""
        if block not in self._effects:
            self._effects[block] = self._plan(block)
        return self._effects[block]

    def _plan(self, block: ExpandedBlock) -> Effects:
        after = self.after(block)
        found, fails = list(self._departures(block)), False
        for instance in managed_in(after) if after else ():
            planned = self._actions.of(instance)
            if planned.most is not None:
                fails = fails or self._fails(instance, planned)
                found.append(self._effect(instance, planned))
        return Effects(found, fails)

    def _departures(self, block: ExpandedBlock) -> Iterator[Effect]:
        for prior in managed_in(block):
            is_gone = locate(self._after, self._actions.moves.destination(prior.address)) is None
            if is_gone and first_unknown(prior) is None:
                yield Effect(prior, Action.DELETE)

    def _fails(self, instance: Instance, planned: PlannedAction) -> bool:
        if block := first_unknown(instance):
            prior = locate(self._before, instance.address)
            was = first_unknown(prior) if isinstance(prior, Instance) else None
            if _errors(block.expansion.unknown) - _errors(was.expansion.unknown if was else None):
                return True
        return any(_errors(each.after) - _errors(each.before) for each in planned.differences)

    def _effect(self, instance: Instance, planned: PlannedAction) -> Effect:
        assert planned.most
        is_certain = planned.least is planned.most and first_unknown(instance) is None
        is_opaque = instance.declaration.kind == "module" and planned.most is not Action.CREATE
        action = planned.most if is_certain and not is_opaque else Action.UNKNOWN
        if action is Action.CREATE:
            return Effect(instance, action)
        return Effect(
            _configured_prior(planned) or instance,
            action,
            self._anyway(instance, planned, action),
            planned.differences,
            instance,
        )

    def _anyway(self, instance: Instance, planned: PlannedAction, action: Action) -> Action | None:
        """Return the action that the instance would get even with stable keys."""
        holders = (_configured_prior(planned) or instance).ancestry()
        positional = [each for each in holders if self._is_shifted(each.block)]
        if not positional:
            return None if self._causes.of(instance).why.is_collateral else action
        if (prior := _configured_prior(planned)) is None:
            return None
        shared = [d for d in planned.differences if self._is_shared(d, prior, positional[-1])]
        if shared and len(shared) == len(planned.differences):
            return action
        return max((each.effect for each in shared), key=BY_DAMAGE.index, default=None)

    def _is_shifted(self, block: ExpandedBlock) -> bool:
        """Return whether the block is positional and, if it is a module call, edited too."""
        if block.declaration not in self._positional_blocks.measured:
            return False
        if block.declaration.kind != "module" or block.evaluation is self._after:
            return True
        if block not in self._shifted:
            self._shifted[block] = True
            self._shifted[block] = self.disturbs(
                block, self._positional_blocks.measured[block.declaration]
            )
        return self._shifted[block]

    def _is_shared(self, difference: Difference, prior: Instance, holder: Instance) -> bool:
        """Return whether the difference comes from the whole collection, or with every plan."""
        if any(reason.cause is Cause.IMPURE for reason in reasons_in(difference.before)):
            return True
        if holder.block not in self._shared:
            names = holder.block.argument_names
            self._shared[holder.block] = {name for name in names if self._aggregates(holder, name)}
        if prior is holder:
            return difference.name in self._shared[holder.block]
        trace = trace_of(prior, difference.name)
        passed = {item.name for item in trace if type(item) is Passed and item.call is holder.block}
        return bool(passed) and passed <= self._shared[holder.block]

    def _aggregates(self, instance: Instance, name: str) -> bool:
        """Return whether the argument reads a whole edited collection, or a whole block."""
        positional = self._positional_blocks.measured[instance.declaration]
        exprs = expressions_of(instance.declaration.body, name)
        free = instance.evaluation.free_names
        if positional.picks_inside or any(free.of(expr) & {"count", "each"} for expr in exprs):
            return False
        trace = trace_of(instance, name)
        lists_instances = any(type(item) is AttributeRead and item.name is None for item in trace)
        return lists_instances or not self._edited.isdisjoint(trace)


def counterpart(block: ExpandedBlock, evaluation: Evaluation) -> ExpandedBlock | None:
    """Return the block at the same address in another evaluation of the same root module."""
    if block.parent.call is None:
        return evaluation.root.block_for(block.declaration)
    call = locate(evaluation, block.parent.address)
    child = call.child if isinstance(call, Instance) else None
    return child.block_for(block.declaration) if child else None


def trace_of(instance: Instance, name: str) -> Set[Hashable]:
    """Return what the argument was computed from."""
    instance.argument(name)
    return instance.argument_cell(name).trace


def _configured_prior(planned: PlannedAction) -> Instance | None:
    return planned.prior.configured if planned.prior else None


def _errors(value: Value) -> set[Reason]:
    return {reason for reason in reasons_in(value) if reason.cause is Cause.ERROR}
