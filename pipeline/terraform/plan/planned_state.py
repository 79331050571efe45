"""The attributes of the edited configuration's instances, as a plan would hold them."""

from __future__ import annotations

from dataclasses import replace

from pipeline.terraform.configs.addresses import Address
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.bodies import AttributePath
from pipeline.terraform.evaluation.dependencies import has_conditions, upstream_of, waits_for
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.evaluation.state import IDENTIFIERS, EmptyState, label, pending
from pipeline.terraform.evaluation.symbols import stand_in
from pipeline.terraform.plan.actions import PlannedAction, PlannedActions
from pipeline.terraform.plan.changes import Action
from pipeline.terraform.plan.comparison import same
from pipeline.terraform.plan.documents import is_policy
from pipeline.terraform.plan.lookup import first_unknown, locate, managed_in, module_at
from pipeline.terraform.plan.unfollowed import Unfollowed
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.values.model import Cause, Reason, Unknown, Value
from pipeline.terraform.values.unknowns import is_sensitive, mark

_MERGED_FROM = {"tags_all": "tags", "effective_labels": "labels", "terraform_labels": "labels"}


class PlannedState(EmptyState):
    """A kept instance keeps its symbols, a replaced one loses them, and doubt spreads as doubt.

    `sources` says which instance each reason for an unknown value goes back to.
    """

    actions: PlannedActions

    def __init__(self, unfollowed: Unfollowed | None = None) -> None:
        self._unfollowed = unfollowed or Unfollowed(self._trial)
        self.sources: dict[Reason, Instance] = {}
        self._delays: dict[ExpandedBlock, list[Reason]] = {}
        self._changing: dict[ExpandedBlock, list[tuple[Instance, bool]]] = {}

    def _trial(self, unfollowed: Unfollowed) -> PlannedActions:
        state, real = PlannedState(unfollowed), self.actions.after
        after = Evaluation(
            real.loader, real.environment, real.catalogue, edits=real.edits.given, state=state
        )
        state.actions = PlannedActions(self.actions.before, after)
        return state.actions

    def origin(self, instance: Instance) -> Address:
        prior = self.actions.moves.prior_of(instance)
        return prior.address if isinstance(prior, Instance) else instance.address

    def unfollowed_output(self, instance: Instance, name: str) -> Value:
        if self._unfollowed.is_unchanged(instance, self.actions):
            return super().unfollowed_output(instance, name)
        return self._doubtful(instance, (name,), None)

    def configured(self, instance: Instance, name: str) -> Value:
        value = instance.argument(name)
        if instance.declaration.kind != "resource":
            return value
        if not self.actions.ignored(instance, name) and not is_policy(name, value):
            return value
        planned = self.actions.of(instance)
        if planned.least in (Action.CREATE, Action.REPLACE):
            return value
        if planned.prior:
            kept = self.actions.kept_argument(planned.prior, instance, name)
            if planned.most is not Action.REPLACE or same(kept, value):
                return kept
        doubtful = self._doubtful(instance, (name,), None)
        return mark(doubtful) if is_sensitive(value) else doubtful

    def computed(self, instance: Instance, path: AttributePath, member: Member | None) -> Value:
        planned = self.actions.of(instance)
        if planned.least in (Action.CREATE, Action.REPLACE):
            return self._noted(super().computed(instance, path, member), instance, member)
        if planned.most is Action.REPLACE or planned.prior is None:
            return self._doubtful(instance, path, member)
        is_kept = planned.most is None or _survives_update(instance, planned, path, member)
        if is_kept is None:
            return self._doubtful(instance, path, member)
        if not is_kept:
            return self._noted(pending(instance, path, member), instance, member)
        if len(path) == 1:
            return planned.prior.attribute(str(path[0]))
        return planned.prior.evaluation.state.computed(planned.prior, path, member)

    def delays(self, reader: Instance) -> list[Reason]:
        if reader.block not in self._delays:
            awaited = waits_for(reader)
            reasons = [reason for block in awaited for reason in self._changes_in(block)]
            # Waiting for a module is also waiting for whatever any part of it depends on.
            starts = [block for block in awaited if block.declaration.kind == "module"]
            starts += [reader.block] if has_conditions(reader) else []
            for block in [] if reasons else [b for start in starts for b in upstream_of(start)]:
                if not any(block is call.block for call in reader.ancestry()):
                    reasons += self._changes_in(block, is_awaited=False)
            self._delays[reader.block] = reasons
        return self._delays[reader.block]

    def _changes_in(self, block: ExpandedBlock, is_awaited: bool = True) -> list[Reason]:
        if block not in self._changing:
            actions = [(instance, self.actions.of(instance)) for instance in managed_in(block)]
            changing = [
                (instance, planned.least is not None)
                for instance, planned in actions
                if planned.most
            ]
            self._changing[block] = changing + self._leaving(block)
        reasons = []
        for instance, is_certain in self._changing[block]:
            is_late = is_awaited and is_certain and first_unknown(instance) is None
            cause = Cause.AFTER_APPLY if is_late else Cause.OUTSIDE
            reasons.append(Reason(cause, f"a data source that waits for {instance.spelling}"))
            self.sources[reasons[-1]] = instance
        return reasons

    def _leaving(self, block: ExpandedBlock) -> list[tuple[Instance, bool]]:
        """The block's old instances that are destroyed, and whether that surely delays a reader."""
        caller = block.parent.call
        module = module_at(self.actions.before, self.origin(caller) if caller else ())
        old = module.block(block.declaration.address) if module else None
        return [
            (prior, prior.block is old and prior.declaration.kind == "resource")
            for prior in (managed_in(old) if old else ())
            if locate(self.actions.after, self.actions.moves.destination(prior)) is None
        ]

    def _noted(self, value: Value, instance: Instance, member: Member | None) -> Value:
        if not isinstance(value, Unknown) or (member and member.copies):
            return value
        self.sources |= dict.fromkeys(value.reasons, instance)
        if member and member.at_create == "partial":
            return stand_in("anew", (value,), value.reasons, value.type)
        return value

    def _doubtful(self, instance: Instance, path: AttributePath, member: Member | None) -> Unknown:
        reason = Reason(Cause.OUTSIDE, f"{label(instance, path)}, which may change")
        self.sources[reason] = instance
        return replace(pending(instance, path, member), reasons=frozenset([reason]))


def _survives_update(
    instance: Instance, planned: PlannedAction, path: AttributePath, member: Member | None
) -> bool | None:
    """Whether an update in place leaves a computed attribute as it is."""
    found = [difference for difference in planned.differences if not difference.only_marks]
    changed = {difference.name for difference in found}
    certain = {difference.name for difference in found if difference.doubt is None}
    if not changed:
        return True
    if member is None:
        return True if path[0] in IDENTIFIERS else None
    if path[0] in _MERGED_FROM or member.copies:
        return None if changed & {_MERGED_FROM.get(str(path[0]), member.copies), path[0]} else True
    if member.recomputed_by:
        if certain.intersection(member.recomputed_by):
            return False
        # A switch such as `publish` recomputes it when set, and then again with other changes.
        is_switched_on = any(instance.argument(name) is True for name in member.recomputed_by)
        return None if is_switched_on or changed.intersection(member.recomputed_by) else True
    if member.at_update == "unknown":
        return False if certain else None
    return True if member.at_update == "kept" or path[0] in IDENTIFIERS else None
