"""Where a state does not match the source that it should go with, and what could explain that."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pipeline.terraform.configs.addresses import Step, names_of
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.environment import Environment, Input
from pipeline.terraform.evaluation.lookup import (
    Doubt,
    declaration_at,
    first_unknown,
    locate,
    managed,
    modules_along,
)
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.evaluation.stored import StateFile
from pipeline.terraform.plan.changes import Action, Change, Why
from pipeline.terraform.plan.moves import address_in
from pipeline.terraform.plan.prediction import Prediction
from pipeline.terraform.roots.workspaces import reads_workspace
from pipeline.terraform.states.agreement import Agreement, agreement, may_be
from pipeline.terraform.states.recorded import RecordedState
from pipeline.terraform.states.recorded_instance import RecordedInstance
from pipeline.terraform.values.model import Cause, Reason, Unknown, Value
from pipeline.terraform.values.unknowns import reasons_in, unmark

WORKSPACE = "terraform.workspace"


def own_prediction(state: RecordedState) -> Prediction:
    """Return the prediction of the source as it stands against its own state."""
    source = state.configuration
    return Prediction(
        state, source.loader, source.environment, source.catalogue, source.edits.given
    )


def mismatches(state: RecordedState) -> list[Change]:
    """Return what the next apply would certainly change, though nobody edits the source.

    The state matches the source if there is none. Tainted and deposed objects are no mismatch.
    """
    changes = () if _plainly_matches(state) else own_prediction(state).plan().changes
    return [change for change in changes if _is_mismatch(change, state)]


def _plainly_matches(state: RecordedState) -> bool:
    """Return whether both have the same instances and arguments, which saves making a plan."""
    instances = list(managed(state.configuration.root))
    priors = [state.find(each.address) for each in instances]
    stored = [each for each in priors if isinstance(each, RecordedInstance)]
    return len(instances) == len(stored) == len(state.file.managed()) and not any(
        each.lags(name) for each in stored for name in each.argument_names
    )


def _is_mismatch(change: Change, state: RecordedState) -> bool:
    if change.expected is None or change.why is Why.RECURRING or change.deposed:
        return False
    stored = state.file.objects.get(change.moved_from or change.steps)
    if change.expected in (Action.CREATE, Action.DELETE, Action.FORGET) or stored is None:
        return True
    # What only waits for another instance agrees with the state as it is.
    return any(
        each.doubt is None and all(r.cause is Cause.INPUT for r in reasons_in(each.after))
        for each in change.differences
    )


def is_unrelated(file: StateFile, source: Evaluation) -> bool:
    """Return whether the state has resources, and the source accounts for none of them."""
    return bool(file.managed() and source.root.module.is_complete) and not blocks_declared(
        file, source
    )


def blocks_declared(file: StateFile, source: Evaluation) -> int:
    """Return how many of the state's resources the source declares, moves or removes."""
    root = source.root.module
    blocks = (each for kind in ("moved", "removed") for each in root.of_kind(kind))
    named = {names_of(address_in(each, "from") or ())[:1] for each in blocks}

    def is_declared(names: tuple[str, ...]) -> bool:
        modules = modules_along(source, names)
        if names[:1] in named or (len(modules) > 1 and modules[-1].of_kind("moved")):
            return True
        return declaration_at(source, names[: len(modules)]) is not None

    return sum(map(is_declared, {names_of(each.address) for each in file.managed()}))


def fit_of(state: RecordedState) -> int:
    """Return how many instances and arguments agree with the source, less those that do not."""
    configured = {each.address: each for each in managed(state.configuration.root)}
    fit = 0
    for stored in state.file.managed():
        instance = configured.pop(stored.address, None)
        if instance is None or instance.block.address not in state.taken_from_state:
            fit += 1 if instance else -1
        for name in filter(stored.has, instance.block.argument_names if instance else ()):
            assert instance is not None
            member = instance.member(name)
            found = agreement(name, instance.argument(name), stored.value(name, member), member)
            fit += (found is Agreement.EQUAL) - (found is Agreement.DIFFERS)
    return fit - sum(not first_unknown(each) for each in configured.values())


def without_defaults(environment: Environment, names: Sequence[str]) -> Environment:
    """Return the environment with these unknown: variables as `var.NAME`, and WORKSPACE."""
    unknown = {
        name.removeprefix("var."): Input(Unknown(name, frozenset([Reason(Cause.INPUT, name)])), "")
        for name in names
        if name != WORKSPACE
    }
    return replace(
        environment,
        variables={**environment.variables, **unknown},
        in_any_workspace=environment.in_any_workspace or WORKSPACE in names,
    )


def defaults_of(state: RecordedState, knows_workspace: bool) -> list[str]:
    """Return the defaults that the source rests on: of variables, and of the workspace."""
    source = state.configuration
    defaults = [
        each.address
        for name, each in source.root.module.variables.items()
        if name not in source.environment.variables and "default" in each.body.arguments
    ]
    modules = () if knows_workspace else {each.module for each in source.modules()}
    return [*defaults, WORKSPACE] if any(map(reads_workspace, modules)) else defaults


def explaining_defaults(
    state: RecordedState, found: Sequence[Change], knows_workspace: bool = True
) -> list[str]:
    """Return the defaults that could explain some of the mismatches, had a run overridden them.

    A state records neither variables nor its workspace, so it cannot tell that from a lag.
    """
    source, defaults = state.configuration, defaults_of(state, knows_workspace)
    if not found or not defaults:
        return []
    environment = without_defaults(source.environment, defaults)
    loose = RecordedState(source.loader, environment, source.catalogue, source.edits.given)
    subjects = {reason.subject for change in found for reason in _excuses(loose, change)}
    return [name for name in defaults if name in subjects]


def _excuses(loose: RecordedState, change: Change) -> Iterator[Reason]:
    """Yield what the mismatch depends on, where it is gone once the defaults are unknown."""
    address = change.steps
    found = locate(loose.configuration, address)
    if change.expected in (Action.CREATE, Action.DELETE, Action.FORGET):
        module = loose.configuration.root
        for end, step in enumerate(address):
            if (block := module.block(step.name)) is None:
                return
            unknown = loose.taken_from_state.get((*address[:end], Step(step.name)))
            yield from unknown.reasons if unknown else block.expansion.reasons
            child = block.instance(step.key).child if step.key in block.expansion.elements else None
            if child is None:
                return
            module = child
    stored = loose.file.objects.get(change.moved_from or address)
    if isinstance(found, Doubt):
        yield from _excuses(loose, replace(change, expected=Action.DELETE))
    elif isinstance(found, Instance) and stored:
        for name in {each.name for each in change.differences}:
            value, member = found.argument(name), found.member(name)
            kept = stored.value(name, member)
            if agreement(name, value, kept, member) and not _contradicts(value, kept):
                yield from reasons_in(value)


def _contradicts(value: Value, stored: Value) -> bool:
    return isinstance(stored, str) and not may_be(unmark(value), stored)
