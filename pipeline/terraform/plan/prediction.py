"""The plan that Terraform would make for an edited configuration, if the old one was applied."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache

from pipeline.terraform.configs.addresses import EVERY, Address, Step, names_of, sort_key
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Module
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.edits import Edit
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.lookup import (
    Doubt,
    UnknownKeys,
    declaration_at,
    locate,
    managed,
    module_at,
    modules_along,
    unknown_keys,
    unknown_keys_along,
)
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.actions import PlannedActions
from pipeline.terraform.plan.causes import Causes
from pipeline.terraform.plan.changes import Action, BlockName, Change, Difference, Output, Plan
from pipeline.terraform.plan.comparison import same
from pipeline.terraform.plan.forgetting import is_forgotten, is_removed_only, keeps_objects
from pipeline.terraform.plan.lifecycle import lifecycle_flag
from pipeline.terraform.plan.lost_addresses import lost_addresses
from pipeline.terraform.plan.planned_attributes import PlannedAttributes
from pipeline.terraform.plan.refusals import refused_moves, refused_removals, refused_repetitions
from pipeline.terraform.plan.stored_causes import lost_objects
from pipeline.terraform.plan.unfamiliar import unfamiliar_changes
from pipeline.terraform.plan.validation import new_errors
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.states.prior import BlockFilter, PriorInstance, PriorState, configured
from pipeline.terraform.values.model import Cause, Value
from pipeline.terraform.values.unknowns import is_sensitive, reasons_in

Found = list[tuple[Instance | PriorInstance, Change]]
TAINTED = "tainted, so it is replaced whatever the edit"


class Prediction:
    """The plan from a prior state to a configuration: `loader` in `environment`, with `edits`."""

    def __init__(
        self,
        before: PriorState,
        loader: Loader,
        environment: Environment,
        catalogue: Catalogue,
        edits: Sequence[Edit] = (),
    ) -> None:
        attributes = PlannedAttributes(before, loader, environment, catalogue, edits)
        self._actions, self._sources = attributes.actions, attributes.sources
        self.before, self.after = before, self._actions.after

    @property
    def actions(self) -> PlannedActions:
        return self._actions

    def plan(self, only: Collection[BlockName] | None = None) -> Plan:
        """Return the plan, or its part for `only` some blocks. A module call is all within it."""
        is_wanted = _block_filter(self.after, only)
        instances = list(managed(self.after.root, lambda block: is_wanted(names_of(block.address))))
        was_wanted = _block_filter(self.before.configuration or self.after, only)
        priors = list(self.before.instances(was_wanted))
        found: Found = list(self._changes_of(instances))
        found += [(prior, change) for prior in priors if (change := self._removal_of(prior))]
        causes = self._causes(found, priors)
        changes = [_qualified(replace(c, explanation=causes.of(i)), i) for i, c in found]
        changes = [part for change in _itemised(changes) for part in _with_forgetting(change)]
        changes += [c for c in self._deposed() if was_wanted(names_of(c.steps))]
        errors = list(self._errors(found))
        if only is None:
            changes += unfamiliar_changes(self.before.configuration, self.after)
            errors += refused_repetitions(self.after, self.before.configuration)
            errors += refused_removals(self.after)
        changes.sort(key=lambda change: sort_key(change.steps))
        return Plan(tuple(changes), tuple(dict.fromkeys(errors)))

    def validated(self, plan: Plan) -> Plan:
        """Return the plan, with the errors in parts that no instance reads too."""
        known = {error.rpartition(" (")[0] for error in plan.errors}
        found = new_errors(self.after, self.before.configuration)
        more = (error for error in found if error.rpartition(" (")[0] not in known)
        return replace(plan, errors=(*plan.errors, *more))

    def outputs(self) -> list[Output]:
        """Return every output of the root module, changed or not."""
        root, before = self.after.root, self.before.outputs()
        outputs = []
        for name in sorted({*before, *root.module.outputs}):
            old, new = before.get(name), root.output(name) if name in root.module.outputs else None
            is_remarked = None not in (old, new) and is_sensitive(old) != is_sensitive(new)
            outputs.append(Output(name, old, new, not is_remarked and same(old, new)))
        return outputs

    def _changes_of(self, instances: Sequence[Instance]) -> Iterator[tuple[Instance, Change]]:
        """Yield the instances that change. One change stands for all of an oversized block's."""
        given_up: set[tuple[str, ...]] = set()
        for instance in instances:
            if instance.block not in self.after.oversized or not _is_in_repeated_call(instance):
                if change := self._change_of(instance):
                    yield instance, change
            elif (names := names_of(instance.address)) not in given_up and self._change_of(
                instance
            ):
                given_up.add(names)
                every = tuple(s if s.key is None else Step(s.name, EVERY) for s in instance.address)
                why = unknown_keys(instance.block)
                yield instance, _change(instance, every, Action.UNKNOWN, None, why)

    def _change_of(self, instance: Instance) -> Change | None:
        """Return the change to an instance of the new configuration, if it has one."""
        planned = self._actions.of(instance)
        if planned.most is None:
            return None
        action = planned.most if planned.least is planned.most else Action.UNKNOWN
        is_moved = planned.prior and planned.prior.address != instance.address
        return replace(
            _change(instance, instance.address, action, planned.least, planned.doubt),
            differences=planned.differences,
            moved_from=planned.prior.address if planned.prior and is_moved else None,
            note=_note(planned.prior, planned.differences) if planned.prior else None,
        )

    def _deposed(self) -> Iterator[Change]:
        for each in self.before.deposed():
            address = self._actions.moves.destination(each.address)
            block = declaration_at(self.after, names_of(address))
            action = Action.FORGET if is_removed_only(address, self.after) else Action.DELETE
            yield Change(address, action, action, block, None, deposed=each.deposed)

    def _call_around(self, address: Address) -> Instance | None:
        """Return the call of a module that is not followed, within which the address lies."""
        depth = len(modules_along(self.after, names_of(address)))
        found = locate(self.after, address[:depth]) if depth < len(address) else None
        return found if isinstance(found, Instance) else None

    def _removal_of(self, prior: PriorInstance) -> Change | None:
        """Return the change to a prior instance that the new configuration may not have."""
        moves = self._actions.moves
        address = moves.destination(prior.address)
        found = locate(self.after, address) or moves.doubt_about(address)
        if isinstance(found, Instance):
            return None
        if prior.stored and self._call_around(address):
            if not prior.stored.is_tainted:
                return None  # The change to the call stands for all that it holds.
            return replace(
                _change(None, address, Action.REPLACE, Action.REPLACE, None), note=TAINTED
            )
        doubt = found.reason if isinstance(found, Doubt) else self._actions.unread(address)
        if doubt is None and self._may_survive(prior, address):
            doubt = prior.unknown_keys()[0].reason
        forgotten = is_forgotten(prior, address, self.after, moves.tool)
        action = Action.FORGET if forgotten is True else Action.DELETE
        shown, expected = (Action.UNKNOWN, None) if doubt else (action, action)
        if isinstance(forgotten, Doubt) and not doubt:
            shown, doubt = Action.UNKNOWN, forgotten.reason
        change = _change(prior.configured, address, shown, expected, doubt)
        if prior.stored and not prior.configured:
            block = declaration_at(self.after, names_of(address))
            folder = modules_along(self.after, names_of(address))[-1].folder if block else None
            source = self.before.configuration
            is_stray = source is not None and locate(source, prior.address) is None
            note = "only the state has it" if is_stray else None
            change = replace(change, declaration=block, folder=folder, note=note)
        return replace(change, moved_from=prior.address if address != prior.address else None)

    def _may_survive(self, prior: PriorInstance, address: Address) -> bool:
        """Return whether keys that we lacked may be among those that the block has now."""
        for end, step in enumerate(address[: len(prior.address)]):
            if step.key is EVERY:
                module = module_at(self.after, address[:end])
                block = module.block(step.name) if module else None
                if block and bool(block.declaration.for_each) == _had_for_each(prior, end):
                    return True
        return False

    def _causes(self, found: Found, priors: list[PriorInstance]) -> Causes:
        def those(action: Action) -> list[Instance]:
            chosen = (configured(each) for each, change in found if change.expected is action)
            return [each for each in chosen if each is not None]

        moved = (p for p in priors if self._actions.moves.destination(p.address) != p.address)
        lost = lost_addresses(those(Action.DELETE), those(Action.CREATE), moved, self._sources)
        gone = [
            each
            for each, change in found
            if isinstance(each, PriorInstance) and change.expected is Action.DELETE
            if each.stored and each.configured not in lost
        ]
        new = [each for each in those(Action.CREATE) if each not in lost] if gone else []
        return Causes(self._actions, self._sources, lost, lost_objects(gone, new, self._actions))

    def _errors(self, found: Found) -> Iterator[str]:
        yield from refused_moves(self._actions.moves.statements, self.after)
        yield from self._actions.moves.errors
        for instance, change in found:
            is_destroyed = change.action in (Action.DELETE, Action.REPLACE)
            if is_destroyed and self._is_protected(change.steps):
                yield f"{change.address} would be destroyed, but has prevent_destroy"
            if isinstance(instance, Instance):
                # An error on both sides is more likely ours, or that of another version.
                prior = self._actions.moves.prior_of(instance)
                old = _errors_in(prior) if isinstance(prior, PriorInstance) else {}
                yield from (text for key, text in _errors_in(instance).items() if key not in old)

    def _is_protected(self, address: Address) -> bool:
        block = declaration_at(self.after, names_of(address))
        if block is None or keeps_objects(block):
            return False
        return lifecycle_flag(block, "prevent_destroy") is True


def _is_in_repeated_call(instance: Instance) -> bool:
    return any(step.key is not None for step in instance.address[:-1])


def _note(prior: PriorInstance, found: Sequence[Difference]) -> str | None:
    if prior.stored and prior.stored.is_tainted:
        return TAINTED
    lagging = [each.name for each in found if prior.lags(each.name)]
    return f"the state's {lagging[0]} is not that of the source as it stands" if lagging else None


def _unknown_keys(instance: Instance | PriorInstance) -> Sequence[UnknownKeys]:
    return (
        unknown_keys_along(instance) if isinstance(instance, Instance) else instance.unknown_keys()
    )


def _had_for_each(prior: PriorInstance, depth: int) -> bool:
    """Return whether a step of the address came from `for_each`, whose keys are strings."""
    unknown = (keys.is_for_each for keys in prior.unknown_keys() if keys.depth == depth)
    return isinstance(prior.address[depth].key, str) or any(unknown)


def _qualified(change: Change, instance: Instance | PriorInstance) -> Change:
    """Return the change, made unknown if what it rests on is."""
    reason = None
    if change.action is Action.UNKNOWN:
        return change
    if unknown := _unknown_keys(instance):
        reason = f"would {change.action} each instance, but {unknown[0].reason}"
    elif instance.address[-1].is_module:
        call = configured(instance)
        why = call.block.target if call else "its resources are not known"
        reason = f"would {change.action} all that it holds, but {why}"
    return replace(change, action=Action.UNKNOWN, reason=reason) if reason else change


def _errors_in(instance: Instance | PriorInstance) -> dict[str, str]:
    """Return each error in the instance's keys or arguments, by its text without the place."""
    values: list[Value] = [keys.value for keys in _unknown_keys(instance)]
    if not values:
        names = (instance.block if isinstance(instance, Instance) else instance).argument_names
        values = [instance.argument(name) for name in names]
    reasons = sorted(reason for value in values for reason in reasons_in(value))
    return {r.subject.rpartition(" (")[0]: r.subject for r in reasons if r.cause is Cause.ERROR}


def _itemised(changes: list[Change]) -> list[Change]:
    """Return the changes, with each call that goes replaced by what the state has within it."""
    calls = {c.steps: c for c in changes if c.steps[-1].is_module and c.expected is Action.DELETE}
    listed, found = set(), []
    for change in changes:
        around = (calls.get(change.steps[:end]) for end in range(1, len(change.steps)))
        if call := next(filter(None, around), None) if calls else None:
            listed.add(call.steps)
        why = call.explanation if call and not change.is_collateral else change.explanation
        found.append(replace(change, explanation=why) if call else change)
    return [change for change in found if change.steps not in listed]


def _with_forgetting(change: Change) -> list[Change]:
    """Return the change or, for a replacement under `destroy = false`, the two that it is."""
    if change.action is not Action.REPLACE or change.declaration is None:
        return [change]
    if isinstance(verdict := keeps_objects(change.declaration), Doubt):
        return [replace(change, action=Action.UNKNOWN, reason=verdict.reason)]
    if not verdict:
        return [change]
    return [replace(change, action=each, expected=each) for each in (Action.CREATE, Action.FORGET)]


def _change(
    instance: Instance | None,
    address: Address,
    action: Action,
    expected: Action | None,
    doubt: str | None,
) -> Change:
    if instance is None:
        return Change(address, action, expected, None, None, reason=doubt)
    folder = instance.block.parent.module.folder
    return Change(address, action, expected, instance.declaration, folder, reason=doubt)


def _block_filter(evaluation: Evaluation, only: Collection[BlockName] | None) -> BlockFilter:
    """Return a test for the chosen blocks, those within them, and the calls that lead to them."""
    if only is None:
        return lambda _: True
    chosen = frozenset(only)
    folders = {name.folder for name in chosen}
    leads: dict[Module, bool] = {}

    def leads_there(module: Module | str) -> bool:
        if isinstance(module, str):
            return False
        if module not in leads:
            leads[module] = module.folder in folders
            children = (evaluation.loader.child(module, call) for call in module.calls.values())
            leads[module] = leads[module] or any(map(leads_there, children))
        return leads[module]

    @cache
    def is_wanted(names: tuple[str, ...]) -> bool:
        *callers, last = modules = modules_along(evaluation, names)
        if any((m.folder, name) in chosen for m, name in zip(modules, names, strict=False)):
            return True
        return len(callers) == len(names) and last not in callers and leads_there(last)

    return is_wanted
