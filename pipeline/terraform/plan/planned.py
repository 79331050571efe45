"""The attributes of the edited configuration's instances, as a plan would hold them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from pipeline.terraform.evaluation.addresses import Address, spell
from pipeline.terraform.evaluation.blocks import Block, Instance
from pipeline.terraform.evaluation.bodies import Path
from pipeline.terraform.evaluation.state import IDENTIFIERS, EmptyState, label, pending
from pipeline.terraform.evaluation.symbols import stand_in
from pipeline.terraform.plan.changes import Action
from pipeline.terraform.plan.comparison import same
from pipeline.terraform.plan.fates import Fate, Fates
from pipeline.terraform.plan.lookup import locate, managed_in
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.unknowns import is_sensitive, mark
from pipeline.terraform.values import Cause, Reason, Unknown, Value

_MERGED_FROM = {"tags_all": "tags", "effective_labels": "labels", "terraform_labels": "labels"}


class PlannedState(EmptyState):
    """A kept instance keeps its symbols, a replaced one loses them, and doubt spreads as doubt.

    `sources` says which instance each reason for an unknown value goes back to.
    """

    fates: Fates

    def __init__(self) -> None:
        self.sources: dict[Reason, Instance] = {}
        self._pending_in: dict[Block, list[Reason]] = {}

    def origin(self, instance: Instance) -> Address:
        prior = self.fates.moves.prior_of(instance)
        return prior.address if isinstance(prior, Instance) else instance.address

    def configured(self, instance: Instance, name: str) -> Value:
        value = instance.argument(name)
        if instance.declaration.kind != "resource" or not self.fates.ignored(instance, name):
            return value
        fate = self.fates.of(instance)
        if fate.least in (Action.CREATE, Action.REPLACE):
            return value
        if fate.prior:
            kept = self.fates.kept_argument(fate.prior, instance, name)
            if fate.most is not Action.REPLACE or same(kept, value):
                return kept
        doubtful = self._doubtful(instance, (name,), None)
        return mark(doubtful) if is_sensitive(value) else doubtful

    def computed(self, instance: Instance, path: Path, member: Member | None) -> Value:
        fate = self.fates.of(instance)
        if fate.least in (Action.CREATE, Action.REPLACE):
            return self._noted(super().computed(instance, path, member), instance, member)
        if fate.most is Action.REPLACE or fate.prior is None:
            return self._doubtful(instance, path, member)
        is_kept = fate.most is None or _survives_update(fate, path, member)
        if is_kept is None:
            return self._doubtful(instance, path, member)
        if not is_kept:
            return self._noted(pending(instance, path, member), instance, member)
        if len(path) == 1:
            return fate.prior.attribute(str(path[0]))
        return fate.prior.evaluation.state.computed(fate.prior, path, member)

    def pending_in(self, block: Block) -> Iterable[Reason]:
        if block not in self._pending_in:
            self._pending_in[block] = self._changes_in(block)
        return self._pending_in[block]

    def _changes_in(self, block: Block) -> list[Reason]:
        reasons = []
        for instance in managed_in(block):
            fate = self.fates.of(instance)
            if fate.most is not None:
                is_certain = fate.least and not block.expansion.unknown
                cause = Cause.AFTER_APPLY if is_certain else Cause.OUTSIDE
                reasons.append(Reason(cause, f"a data source that waits for {instance.spelling}"))
                self.sources[reasons[-1]] = instance
        if self._loses_instances(block):
            subject = f"a data source that waits for {spell(block.address)}"
            reasons.append(Reason(Cause.OUTSIDE, subject))
        return reasons

    def _loses_instances(self, block: Block) -> bool:
        before, caller = self.fates.before, block.parent.call
        call = locate(before, self.origin(caller)) if caller else None
        module = call.child if isinstance(call, Instance) else None if caller else before.root
        prior = module.block(block.declaration.address) if module else None
        destinations = map(self.fates.moves.destination, managed_in(prior) if prior else ())
        return any(locate(self.fates.after, address) is None for address in destinations)

    def _noted(self, value: Value, instance: Instance, member: Member | None) -> Value:
        if not isinstance(value, Unknown) or (member and member.copies):
            return value
        self.sources |= dict.fromkeys(value.reasons, instance)
        if member and member.at_create == "partial":
            return stand_in("anew", (value,), value.reasons, value.type)
        return value

    def _doubtful(self, instance: Instance, path: Path, member: Member | None) -> Unknown:
        reason = Reason(Cause.OUTSIDE, f"{label(instance, path)}, which may change")
        self.sources[reason] = instance
        return replace(pending(instance, path, member), reasons=frozenset([reason]))


def _survives_update(fate: Fate, path: Path, member: Member | None) -> bool | None:
    """Whether an update in place leaves a computed attribute as it is."""
    changed = {difference.name for difference in fate.differences}
    certain = {difference.name for difference in fate.differences if difference.doubt is None}
    if member is None:
        return True if path[0] in IDENTIFIERS else None
    if path[0] in _MERGED_FROM or member.copies:
        return None if changed & {_MERGED_FROM.get(str(path[0]), member.copies), path[0]} else True
    if member.recomputed_by:
        if certain.intersection(member.recomputed_by):
            return False
        return None if changed.intersection(member.recomputed_by) else True
    if member.at_update == "unknown":
        return False if certain else None
    return True if member.at_update == "kept" or path[0] in IDENTIFIERS else None
