"""The attributes of the edited configuration's instances, as a plan would hold them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from pipeline.terraform.configs.addresses import EVERY, Address, spell
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.evaluation.attributes import (
    FirstPlanAttributes,
    attribute_address,
    pending,
)
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.bodies import AttributePath
from pipeline.terraform.evaluation.dependencies import has_conditions, upstream_of, waits_for
from pipeline.terraform.evaluation.edits import Edit
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.expansion import Expansion
from pipeline.terraform.evaluation.lookup import locate, managed_in
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.evaluation.symbols import unknown_result
from pipeline.terraform.plan.actions import PlannedAction, PlannedActions
from pipeline.terraform.plan.changes import Action
from pipeline.terraform.plan.comparison import same
from pipeline.terraform.plan.documents import is_policy
from pipeline.terraform.plan.unfollowed import UnfollowedModules
from pipeline.terraform.providers import quirks
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.states.agreement import stored_part
from pipeline.terraform.states.prior import PriorInstance, PriorState
from pipeline.terraform.values.model import Cause, Reason, Unknown, Value
from pipeline.terraform.values.unknowns import is_sensitive, mark


class PlannedAttributes(FirstPlanAttributes):
    """What attributes hold in a plan that starts from a prior state.

    A kept instance keeps its values, a replaced one loses them, and doubt spreads as doubt.

    It makes the evaluation that it serves, `actions.after`, as each needs the other.
    `sources` says which instance each reason for an unknown value goes back to.
    """

    def __init__(
        self,
        before: PriorState,
        loader: Loader,
        environment: Environment,
        catalogue: Catalogue,
        edits: Sequence[Edit] = (),
        unfollowed: UnfollowedModules | None = None,
    ) -> None:
        def replan(assuming: UnfollowedModules) -> PlannedActions:
            return PlannedAttributes(
                before, loader, environment, catalogue, edits, assuming
            ).actions

        self._before = before
        self._unfollowed = unfollowed or UnfollowedModules(replan)
        self.sources: dict[Reason, Instance | PriorInstance] = {}
        self._delays: dict[ExpandedBlock, list[Reason]] = {}
        self._changing: dict[ExpandedBlock, list[tuple[Instance | PriorInstance, bool]]] = {}
        after = Evaluation(loader, environment, catalogue, edits=edits, attributes=self)
        self.actions: PlannedActions = PlannedActions(before, after)

    def origin(self, instance: Instance) -> Address:
        prior = self.actions.moves.prior_of(instance)
        if not isinstance(prior, PriorInstance):
            return instance.address
        # An unfollowed module's outputs are known by its address before any `state mv`.
        return (
            prior.configured.address if prior.configured and not instance.child else prior.address
        )

    def unfollowed_output(self, instance: Instance, name: str) -> Value:
        if self._unfollowed.is_unchanged(instance, self.actions):
            return super().unfollowed_output(instance, name)
        return self._doubtful(instance, (name,), None)

    def result(
        self, reader: Instance, path: AttributePath, member: Member | None, unknown: Unknown
    ) -> Value:
        found = super().result(reader, path, member, unknown)
        if found is not unknown:
            return found
        stored = self._before.result_for(reader, self.actions.moves.origin_of(reader.address))
        return stored_part(stored, reader, path, unknown) if stored else unknown

    def expansion(self, block: ExpandedBlock, unknown: Expansion) -> Expansion:
        return self._before.expansion_for(block, unknown)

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
            return self._with_source(super().computed(instance, path, member), instance, member)
        if planned.most is Action.REPLACE or planned.prior is None:
            return self._doubtful(instance, path, member)
        is_kept = planned.most is None or _survives_update(instance, planned, path, member)
        if is_kept is None:
            return self._doubtful(instance, path, member)
        if not is_kept:
            return self._with_source(pending(instance, path, member), instance, member)
        if len(path) == 1:
            return planned.prior.attribute(str(path[0]))
        return planned.prior.nested_attribute(path, member)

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
            self._changing[block] = [*changing, *self._destroyed(block)]
        reasons = []
        for each, is_certain in self._changing[block]:
            is_late = is_awaited and is_certain and all(s.key is not EVERY for s in each.address)
            cause = Cause.AFTER_APPLY if is_late else Cause.OUTSIDE
            reasons.append(Reason(cause, f"a data source that waits for {spell(each.address)}"))
            self.sources[reasons[-1]] = each
        return reasons

    def _destroyed(self, block: ExpandedBlock) -> list[tuple[PriorInstance, bool]]:
        """Return the block's prior instances that go, and whether each surely delays a reader."""
        caller, actions = block.parent.call, self.actions
        module = self.origin(caller) if caller else ()
        return [
            (prior, block.declaration.kind == "resource")
            for prior in actions.before.instances_under(module, block.declaration.address)
            if locate(actions.after, actions.moves.destination(prior.address)) is None
        ]

    def _with_source(self, value: Value, instance: Instance, member: Member | None) -> Value:
        if not isinstance(value, Unknown) or (member and member.copies):
            return value
        self.sources |= dict.fromkeys(value.reasons, instance)
        if member and member.at_create == "partial":
            return unknown_result("anew", (value,), value.reasons, value.type)
        return value

    def _doubtful(self, instance: Instance, path: AttributePath, member: Member | None) -> Unknown:
        reason = Reason(Cause.OUTSIDE, f"{attribute_address(instance, path)}, which may change")
        self.sources[reason] = instance
        return replace(pending(instance, path, member), reasons=frozenset([reason]))


def _survives_update(
    instance: Instance, planned: PlannedAction, path: AttributePath, member: Member | None
) -> bool | None:
    """Return whether an update in place leaves a computed attribute as it is."""
    found = [difference for difference in planned.differences if not difference.only_marks]
    changed = {difference.name for difference in found}
    certain = {difference.name for difference in found if difference.doubt is None}
    if not changed:
        return True
    if member is None:
        return True if path[0] in quirks.IDENTIFIERS else None
    if source := quirks.MERGED_ATTRIBUTES.get(str(path[0]), member.copies):
        return None if changed & {source, path[0]} else True
    if member.recomputed_by:
        if certain.intersection(member.recomputed_by):
            return False
        # A switch such as `publish` recomputes it when set, and then again with other changes.
        is_switched_on = any(instance.argument(name) is True for name in member.recomputed_by)
        return None if is_switched_on or changed.intersection(member.recomputed_by) else True
    if member.at_update == "unknown":
        return False if certain else None
    return True if member.at_update == "kept" or path[0] in quirks.IDENTIFIERS else None
