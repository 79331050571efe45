"""Tells the changes that an edit asks for from those that only positions and addresses cause.

Collateral needs evidence: an element that went from one instance to another, an object that is
destroyed and created again, a value that an order or a length displaces, or a value that comes
from such an instance. The rest is intended.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Set

from pipeline.terraform.configs.addresses import Address, spell
from pipeline.terraform.evaluation.blocks import AttributeRead, ExpandedBlock, Instance
from pipeline.terraform.evaluation.cells import Cell
from pipeline.terraform.evaluation.lookup import locate, module_at
from pipeline.terraform.evaluation.modules import Passed
from pipeline.terraform.evaluation.symbols import is_pending, unknowns_in
from pipeline.terraform.plan.actions import PlannedAction, PlannedActions
from pipeline.terraform.plan.block_order import reordered_blocks
from pipeline.terraform.plan.changes import INTENDED, Action, Difference, Explanation, Shift, Why
from pipeline.terraform.plan.displacements import Displacements
from pipeline.terraform.plan.lost_addresses import Pairs
from pipeline.terraform.plan.shifts import Shifts, selected, selections
from pipeline.terraform.plan.stored_causes import StoredShifts
from pipeline.terraform.states.prior import PriorInstance, configured
from pipeline.terraform.values.model import Cause, Map, Reason, Seq, Value
from pipeline.terraform.values.unknowns import is_sensitive, mark, reasons_in, unmark

_RECURRING = Explanation(Why.RECURRING)


class Causes:
    """The reason for each change in one plan, found when it is first asked for."""

    def __init__(
        self,
        actions: PlannedActions,
        sources: Mapping[Reason, Instance | PriorInstance],
        lost: Pairs,
        lost_objects: Mapping[Address, tuple[Address, Why]],
    ) -> None:
        self._actions = actions
        self._old = actions.before.configuration
        self._sources = sources
        self._lost = lost
        self._lost_objects = lost_objects
        self._shifts = Shifts()
        self._stored_shifts = StoredShifts(actions)
        self._displacements = Displacements()
        self._cells: dict[Instance, Cell[Explanation]] = {}
        self._resized: dict[ExpandedBlock, bool] = {}

    def of(self, changed: Instance | PriorInstance) -> Explanation:
        """Return why an instance changes, or why a prior instance is destroyed."""
        if isinstance(changed, PriorInstance) and changed.address in self._lost_objects:
            other, why = self._lost_objects[changed.address]
            return Explanation(why, other)
        if (instance := configured(changed)) is None:
            return INTENDED
        if instance not in self._cells:
            self._cells[instance] = Cell(
                instance.declaration, lambda: self._explain(instance), lambda _: INTENDED
            )
        return self._actions.after.cells.peek(self._cells[instance])

    def _explain(self, instance: Instance) -> Explanation:
        if instance in self._lost:
            other, why = self._lost[instance]
            return Explanation(why, other.address)
        if instance.evaluation is self._old:
            return self._within_shifted_module(instance) or self._ousted(instance) or INTENDED
        planned = self._actions.of(instance)
        if planned.prior is None and instance.address in self._lost_objects:
            address, why = self._lost_objects[instance.address]
            return Explanation(why, address)
        if planned.prior is None:
            return (planned.least and self._within_shifted_module(instance)) or INTENDED
        stored = planned.prior.stored
        if stored and stored.is_tainted:
            return _RECURRING
        if old := planned.prior.configured:
            for difference in planned.differences:
                if planned.prior.lags(difference.name):
                    continue
                if shifted := self._shifted(old, instance, difference):
                    return _with_sensitivity(shifted, difference)
        for difference in planned.differences if stored else ():
            if shift := self._stored_shifts.of(planned.prior, instance, difference.name):
                return _with_sensitivity(Explanation(Why.SHIFTED, shift=shift), difference)
        found = self._from_differences(instance, planned)
        if old and found is INTENDED:
            return self._displaced(old, instance, planned) or found
        return found

    def _ousted(self, prior: Instance) -> Explanation | None:
        """Return the shift that `ignore_changes` hides.

        The object of an element that stays is destroyed, and that of the removed one is kept.
        """
        if not prior.declaration.lifecycle("ignore_changes"):
            return None
        after = self._actions.after
        for depth, each in enumerate(prior.ancestry()):
            module = module_at(after, prior.address[:depth]) if each.key is not None else None
            block = module.block(prior.address[depth].name) if module else None
            if not (holder := self._shifts.heir(each, block) if block else None):
                continue
            heir = locate(after, (*holder.address, *prior.address[depth + 1 :]))
            planned = self._actions.of(heir) if isinstance(heir, Instance) else None
            kept = configured(planned.prior) if planned and planned.prior else None
            if not (planned and kept) or planned.most or len(kept.address) != len(prior.address):
                continue
            was = kept.ancestry()[depth]
            if any(self._shifts.of(was, holder, name) for name in holder.block.argument_names):
                return Explanation(Why.SHIFTED, (*holder.address, *prior.address[depth + 1 :]))
        return None

    def _displaced(
        self, prior: Instance, instance: Instance, planned: PlannedAction
    ) -> Explanation | None:
        """Return the shift that comes from an order or a length, and not from its own key."""
        for difference in sorted(planned.differences, key=lambda each: bool(each.doubt)):
            if difference.name not in instance.block.argument_names or difference.only_marks:
                continue
            shift = reordered_blocks(prior, instance, difference)
            displaced = None if shift else self._displacements.of(prior, instance, difference.name)
            if shift or displaced:
                explanation = Explanation(
                    Why.SHIFTED, shift=displaced.shift if displaced else shift
                )
                return _with_sensitivity(explanation, difference)
        return None

    def _shifted(
        self, prior: Instance, instance: Instance, difference: Difference
    ) -> Explanation | None:
        name = difference.name
        if name not in instance.block.argument_names:
            return None
        if shift := self._shifts.of(prior, instance, name):
            return Explanation(Why.SHIFTED, shift=shift)
        if prior.key != instance.key and self._shifts.misplaced(prior, instance, name):
            return Explanation(Why.LOST_ADDRESS, prior.address)
        trace = {*instance.argument_cell(name).trace, *instance.block.expansion_cell.trace}
        return self._shifted_call(prior.ancestry()[:-1], instance.ancestry()[:-1], trace)

    def _shifted_call(
        self, priors: Iterable[Instance], calls: Iterable[Instance], trace: Set[Hashable]
    ) -> Explanation | None:
        """Return the shift of a module call's argument that the trace leads back to, if any."""
        passed = sorted((item for item in trace if isinstance(item, Passed)), key=lambda p: p.name)
        for prior, call in zip(priors, calls, strict=False):
            for block, name in passed:
                if block in (call.block, prior.block) and (
                    shift := self._shifts.of(prior, call, name)
                ):
                    return Explanation(Why.SHIFTED, shift=shift)
        return None

    def _within_shifted_module(self, instance: Instance) -> Explanation | None:
        """Return the shift of a module around the instance, if that is why it comes or goes."""
        if self._old is None:
            return None
        is_old = instance.evaluation is self._old
        other_side = self._actions.after if is_old else self._old
        calls: list[Instance] = []
        counterparts: list[Instance] = []
        for each in instance.ancestry():
            counterpart = locate(other_side, each.address)
            if not isinstance(counterpart, Instance):
                sides = (calls, counterparts) if is_old else (counterparts, calls)
                return self._shifted_call(*sides, each.block.expansion_cell.trace)
            calls.append(each)
            counterparts.append(counterpart)
        return None

    def _from_differences(self, instance: Instance, planned: PlannedAction) -> Explanation:
        found = [(self._upstream(instance, each), each.effect) for each in planned.differences]
        if planned.triggers:
            found.append((self._downstream_of(planned.triggers), Action.REPLACE))
        if any(cause is INTENDED and effect is Action.REPLACE for cause, effect in found):
            return INTENDED
        causes = [cause for cause, _ in found]
        if causes and all(cause is _RECURRING for cause in causes):
            return _RECURRING
        return next((cause for cause in causes if cause.why.is_collateral), INTENDED)

    def _downstream_of(self, upstream: Iterable[Instance | PriorInstance]) -> Explanation:
        ordered = sorted(upstream, key=lambda each: spell(each.address))
        causes = {each: self.of(each).why for each in ordered}
        if not causes or Why.INTENDED in causes.values():
            return INTENDED
        first = next((each for each, why in causes.items() if why.is_collateral), None)
        return Explanation(Why.DOWNSTREAM, first.address) if first else _RECURRING

    def _upstream(self, instance: Instance, difference: Difference) -> Explanation:
        name = difference.name
        if name not in instance.block.argument_names or _is_reshaped(difference):
            return INTENDED
        reads = [
            item for item in instance.argument_cell(name).trace if isinstance(item, AttributeRead)
        ]
        picks = [selected(instance, expr) for expr in selections(instance, name)]
        if not picks and any(read.name is None and self._is_resized(read.block) for read in reads):
            return INTENDED
        reasons = reasons_in(difference.after)
        if upstream := {self._sources[reason] for reason in reasons if reason in self._sources}:
            return self._downstream_of(upstream)
        if _is_impure(difference.before) and _is_impure(difference.after):
            return _RECURRING
        if followed := [pick for pick in picks if isinstance(pick, Instance)]:
            return self._downstream_of(self._changed_within(followed, reads))
        return self._downstream_of(self._embedded(difference, reads))

    def _changed_within(self, picks: list[Instance], reads: list[AttributeRead]) -> list[Instance]:
        """Return those of the instances picked by position in which what was read changes."""
        return [
            pick
            for pick in picks
            if pick.declaration.kind == "resource"
            and any(
                AttributeRead(pick.block, d.name) in reads
                for d in self._actions.of(pick).differences
            )
        ]

    def _is_resized(self, block: ExpandedBlock) -> bool:
        """Return whether instances are added or removed, so that a list of them changes anyway."""
        if block not in self._resized:
            first = next(iter(block.instances()), None)
            counterpart = locate(self._old, first.address) if first and self._old else None
            sizes = {
                len(each.block.expansion.elements)
                for each in (first, counterpart)
                if isinstance(each, Instance)
            }
            self._resized[block] = len(sizes) > 1
        return self._resized[block]

    def _embedded(self, difference: Difference, reads: list[AttributeRead]) -> list[Instance]:
        """Return instances whose changed attribute was read, and is part of both values."""
        old, new = unmark(difference.before), unmark(difference.after)
        if not (isinstance(old, str) and isinstance(new, str)):
            return []
        found = []
        for read in reads:
            if read.name and read.block.declaration.kind == "resource":
                self._actions.after.meter.spend(len(read.block.expansion.elements))
                for each in read.block.instances():
                    changed = [
                        d for d in self._actions.of(each).differences if d.path == (read.name,)
                    ]
                    if any(_is_within(d.before, old) and _is_within(d.after, new) for d in changed):
                        found.append(each)
        return found


def _with_sensitivity(explanation: Explanation, difference: Difference) -> Explanation:
    """Return the explanation with its elements as sensitive as the argument that they feed."""
    if explanation.shift and (is_sensitive(difference.before) or is_sensitive(difference.after)):
        return explanation._replace(shift=Shift(*map(mark, explanation.shift)))
    return explanation


def _is_within(part: Value, text: str) -> bool:
    return isinstance(part, str) and part in text


def _is_impure(value: Value) -> bool:
    leaves = filter(is_pending, unknowns_in(value))
    return any(reason.cause is Cause.IMPURE for leaf in leaves for reason in leaf.reasons)


def _is_reshaped(difference: Difference) -> bool:
    old, new = unmark(difference.before), unmark(difference.after)
    if isinstance(old, Seq | Map) and isinstance(new, Seq | Map):
        return len(old.items) != len(new.items)
    return old is None
