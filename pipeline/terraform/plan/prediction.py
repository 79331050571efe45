"""The plan that Terraform would make for an edited configuration, if the old one was applied."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from pipeline.hcl.syntax import Literal, ungroup
from pipeline.terraform.configs.addresses import EVERY, Address, names_of, sort_key
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.edits import Edit
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.actions import PlannedActions
from pipeline.terraform.plan.causes import Causes
from pipeline.terraform.plan.changes import Action, BlockName, Change, Output, Plan
from pipeline.terraform.plan.comparison import same
from pipeline.terraform.plan.lookup import (
    Doubt,
    declaration_at,
    first_unknown,
    locate,
    managed,
    module_at,
    modules_along,
    unknown_keys,
)
from pipeline.terraform.plan.lost_addresses import lost_addresses
from pipeline.terraform.plan.moves import address_in
from pipeline.terraform.plan.planned_state import PlannedState
from pipeline.terraform.values.model import Cause, Value
from pipeline.terraform.values.unknowns import reasons_in

Found = list[tuple[Instance, Change]]


class Prediction:
    """`before` comes from `applied.applied`, and can serve any number of predictions.

    The configuration after is `loader` with `environment` (by default, those of `before`) and
    `edits`.
    """

    def __init__(
        self,
        before: Evaluation,
        loader: Loader | None = None,
        environment: Environment | None = None,
        edits: Sequence[Edit] = (),
    ) -> None:
        self._state = PlannedState()
        self.before = before
        self.after = Evaluation(
            loader or before.loader,
            environment or before.environment,
            before.catalogue,
            edits=edits,
            state=self._state,
        )
        self._actions = self._state.actions = PlannedActions(self.before, self.after)

    def plan(self, only: Collection[BlockName] | None = None) -> Plan:
        """With `only`, just those blocks (all within it, for a module call) and what they read."""
        instances = list(managed(self.after.root, _chooser(self.after, only)))
        priors = list(managed(self.before.root, _chooser(self.before, only)))
        found: Found = [(i, change) for i in instances if (change := self._arrival(i))]
        found += [(prior, change) for prior in priors if (change := self._departure(prior))]
        causes = self._causes(found, priors)
        changes = [self._qualified(replace(c, explanation=causes.of(i)), i) for i, c in found]
        errors = dict.fromkeys(self._errors(found))
        return Plan(tuple(sorted(changes, key=lambda c: sort_key(c.steps))), tuple(errors))

    def outputs(self) -> list[Output]:
        """Every output of the root module, changed or not."""
        roots = (self.before.root, self.after.root)
        outputs = []
        for name in sorted({name for root in roots for name in root.module.outputs}):
            old, new = (r.output(name) if name in r.module.outputs else None for r in roots)
            outputs.append(Output(name, old, new, same(old, new)))
        return outputs

    def _arrival(self, instance: Instance) -> Change | None:
        planned = self._actions.of(instance)
        if planned.most is None:
            return None
        action = planned.most if planned.least is planned.most else Action.UNKNOWN
        is_moved = planned.prior and planned.prior.address != instance.address
        return replace(
            _change(instance, instance.address, action, planned.least, planned.doubt),
            differences=planned.differences,
            moved_from=planned.prior.address if planned.prior and is_moved else None,
        )

    def _departure(self, prior: Instance) -> Change | None:
        moves = self._actions.moves
        address = moves.destination(prior)
        found = locate(self.after, address) or moves.doubt_about(address)
        if isinstance(found, Instance):
            return None
        doubt = found.reason if isinstance(found, Doubt) else self._actions.unread(address)
        if doubt is None and self._may_survive(prior, address):
            doubt = unknown_keys(first_unknown(prior) or prior.block)
        action = Action.FORGET if self._is_forgotten(address) else Action.DELETE
        change = _change(
            prior, address, Action.UNKNOWN if doubt else action, None if doubt else action, doubt
        )
        return replace(change, moved_from=prior.address if address != prior.address else None)

    def _may_survive(self, prior: Instance, address: Address) -> bool:
        """Whether keys that we lacked may be among those that the block has now."""
        for end, (step, old) in enumerate(zip(address, prior.ancestry(), strict=False)):
            if step.key is EVERY:
                module = module_at(self.after, address[:end])
                block = module.block(step.name) if module else None
                if block and bool(block.declaration.for_each) == bool(old.declaration.for_each):
                    return True
        return False

    def _is_forgotten(self, address: Address) -> bool:
        names = names_of(address)
        for depth, module in enumerate(modules_along(self.after, names)):
            for block in module.of_kind("removed"):
                source = names_of(address_in(block, "from") or ())
                if source and names[depth : depth + len(source)] == source:
                    return _lifecycle_flag(block, "destroy") is False
        return False

    def _causes(self, found: Found, priors: list[Instance]) -> Causes:
        deleted = [instance for instance, change in found if change.expected is Action.DELETE]
        created = [instance for instance, change in found if change.expected is Action.CREATE]
        moved = (p for p in priors if self._actions.moves.destination(p) != p.address)
        lost = lost_addresses(deleted, created, moved, self._state.sources)
        return Causes(self._actions, self._state.sources, lost)

    def _qualified(self, change: Change, instance: Instance) -> Change:
        """The change, made unknown if what it rests on is."""
        reason = None
        if change.action is Action.UNKNOWN:
            return change
        if block := first_unknown(instance):
            reason = f"would {change.action} each instance, but {unknown_keys(block)}"
        elif instance.declaration.kind == "module":
            reason = f"would {change.action} all that it holds, but {instance.block.target}"
        return replace(change, action=Action.UNKNOWN, reason=reason) if reason else change

    def _errors(self, found: Found) -> Iterator[str]:
        yield from self._actions.moves.errors
        yield from self._actions.moves.still_declared()
        for instance, change in found:
            is_destroyed = change.action in (Action.DELETE, Action.REPLACE)
            if is_destroyed and self._is_protected(change.steps):
                yield f"{change.address} would be destroyed, but has prevent_destroy"
            if instance.evaluation is self.after:
                # An error on both sides is more likely ours, or that of another version.
                prior = self._actions.moves.prior_of(instance)
                old = _errors_in(prior) if isinstance(prior, Instance) else {}
                yield from (text for key, text in _errors_in(instance).items() if key not in old)

    def _is_protected(self, address: Address) -> bool:
        block = declaration_at(self.after, names_of(address))
        return block is not None and _lifecycle_flag(block, "prevent_destroy") is True


def _errors_in(instance: Instance) -> dict[str, str]:
    """Each message, by its text without the place."""
    values: list[Value] = [each.block.expansion.unknown for each in instance.ancestry()]
    if first_unknown(instance) is None:
        values.append(instance.arguments())
    reasons = sorted(reason for value in values for reason in reasons_in(value))
    return {r.subject.rpartition(" (")[0]: r.subject for r in reasons if r.cause is Cause.ERROR}


def _lifecycle_flag(declaration: Declaration, name: str) -> object:
    argument = declaration.lifecycle(name)
    expr = ungroup(argument.expr) if argument else None
    return expr.value if isinstance(expr, Literal) else None


def _change(
    instance: Instance, address: Address, action: Action, expected: Action | None, doubt: str | None
) -> Change:
    folder = instance.block.parent.module.folder
    return Change(address, action, expected, instance.declaration, folder, reason=doubt)


def _chooser(
    evaluation: Evaluation, only: Collection[BlockName] | None
) -> Callable[[ExpandedBlock], bool]:
    """Whether a block is chosen, is inside a chosen module call, or is a call that leads to one."""
    chosen = frozenset(only or ())
    folders = {name.folder for name in chosen}
    leads: dict[Module, bool] = {}

    def is_chosen(block: ExpandedBlock) -> bool:
        return (block.parent.module.folder, block.declaration.address) in chosen

    def leads_there(module: Module | str) -> bool:
        if isinstance(module, str):
            return False
        if module not in leads:
            leads[module] = module.folder in folders
            children = (evaluation.loader.child(module, call) for call in module.calls.values())
            leads[module] = leads[module] or any(map(leads_there, children))
        return leads[module]

    def is_wanted(block: ExpandedBlock) -> bool:
        if only is None or is_chosen(block):
            return True
        if any(module.call and is_chosen(module.call.block) for module in block.parent.ancestry()):
            return True
        return block.declaration.kind == "module" and leads_there(block.target)

    return is_wanted
