"""Keeps a plan against a state from resting on a default that the state calls into doubt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from pipeline.terraform.configs.addresses import EVERY, names_of, sort_key, spell
from pipeline.terraform.evaluation.lookup import managed
from pipeline.terraform.plan.changes import INTENDED, Action, Change, Plan
from pipeline.terraform.plan.pending import (
    WORKSPACE,
    defaults_of,
    explaining_defaults,
    mismatches,
    without_defaults,
)
from pipeline.terraform.plan.prediction import Prediction
from pipeline.terraform.states.recorded import RecordedState
from pipeline.terraform.values.unknowns import is_known


def assumed_of(state: RecordedState, lags: bool) -> list[str]:
    """Return what is assumed where the source and the state cannot be compared."""
    absent = {
        spell(each.address)
        for each in managed(state.configuration.root, lambda b: b.declaration.kind == "module")
        if not state.file.keys_of(each.block.address)
    }
    blocks = {".".join(names_of(address)) for address in state.taken_from_state}
    is_unverified = lags and any(
        not is_known(each.arguments()) for each in managed(state.configuration.root)
    )
    return [
        *["that values which are not known were applied, though the state lags"] * is_unverified,
        *(f"that {block} keeps the keys in the state" for block in sorted(blocks)),
        *(f"that {call}, of which the state has nothing, was applied" for call in sorted(absent)),
    ]


def without_guesses(
    plan: Plan, prediction: Prediction, knows_workspace: bool, found: Sequence[Change] | None = None
) -> Plan:
    """Return the plan, with each change unknown that an overridden default would make otherwise.

    Where the state disagrees with the source before the edit, either that was never applied or
    it was applied with other values. Both are planned, and only what they share is certain.
    `found` are the state's mismatches, if they are at hand.
    """
    state, after = prediction.before, prediction.after
    assert isinstance(state, RecordedState)
    if not defaults_of(state, knows_workspace):
        return plan
    found = mismatches(state) if found is None else found
    if not (names := explaining_defaults(state, found, knows_workspace)):
        return plan
    source = state.configuration
    loose = RecordedState(
        source.loader, without_defaults(source.environment, names), source.catalogue
    )
    other = Prediction(
        loose, after.loader, without_defaults(after.environment, names), after.catalogue
    ).plan()
    reason = _reason(names)
    one, two = ({(c.steps, c.deposed): c for c in each.changes} for each in (plan, other))
    changes = []
    for key, change in (two | one).items():
        if key in one and key in two and one[key].action is two[key].action:
            changes.append(change)
        elif key in one or not _stands_for_others(change, plan):
            doubted = replace(change, action=Action.UNKNOWN, expected=None, explanation=INTENDED)
            changes.append(replace(doubted, reason=reason, note=None))
    changes.sort(key=lambda change: sort_key(change.steps))
    return Plan(tuple(changes), tuple(error for error in plan.errors if error in other.errors))


def _stands_for_others(change: Change, plan: Plan) -> bool:
    is_every = any(step.key is EVERY for step in change.steps)
    return is_every and any(names_of(c.steps) == names_of(change.steps) for c in plan.changes)


def _reason(names: list[str]) -> str:
    variables = [name for name in names if name != WORKSPACE]
    causes = [f"another value for {', '.join(variables)}"] if variables else []
    causes += ["another workspace"] if WORKSPACE in names else []
    options = ["--var or --var-file"] * bool(variables) + ["--workspace"] * (WORKSPACE in names)
    return (
        f"the state does not match the source, which {' or '.join(causes)} than the default "
        f"could explain; give {', and '.join(options)}"
    )
