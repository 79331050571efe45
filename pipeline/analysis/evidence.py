"""What a state or a plan file changes about a predicted plan."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pipeline.analysis.blind_spots import BlindSpot
from pipeline.analysis.selection import Selection
from pipeline.terraform.configs.addresses import names_of
from pipeline.terraform.evaluation.lookup import declaration_at, modules_along, unread_along
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.changes import Plan
from pipeline.terraform.plan.guesses import assumed_of, without_guesses
from pipeline.terraform.plan.pending import mismatches
from pipeline.terraform.plan.prediction import Prediction
from pipeline.terraform.plan.real_plans import real_plan
from pipeline.terraform.states.plan_file import PlanFile
from pipeline.terraform.states.recorded import RecordedState


class Evidenced(NamedTuple):
    """A plan, with what it assumes and cannot see because of its state or plan file."""

    plan: Plan
    assumptions: tuple[str, ...] = ()
    blind_spots: tuple[BlindSpot, ...] = ()


def with_evidence(plan: Plan, prediction: Prediction, selection: Selection | None) -> Evidenced:
    """Return the real plan in place of the predicted one, or else that without its guesses."""
    state = prediction.before
    if selection and selection.plan:
        spots = tuple(_gaps_in(selection.plan, prediction.after))
        return Evidenced(real_plan(selection.plan, plan, prediction), (), spots)
    if not (selection and selection.state):
        return Evidenced(plan)
    if not isinstance(state, RecordedState):
        reason = "the unit's source is not followed, so it cannot be compared with the state"
        return Evidenced(plan, (), (BlindSpot(selection.state.name, reason),))
    lag = mismatches(state)
    knows_workspace = selection.knows_workspace(state.configuration.environment)
    sure = without_guesses(plan, prediction, knows_workspace, lag)
    return Evidenced(sure, tuple(assumed_of(state, bool(lag))))


def _gaps_in(file: PlanFile, after: Evaluation) -> Iterator[BlindSpot]:
    if file.is_errored:
        yield BlindSpot(file.name, "planning failed, so the plan may lack changes")
    elif not file.is_complete:
        yield BlindSpot(file.name, "the plan is not complete: it is targeted, or defers changes")
    # Terragrunt may generate blocks that are not seen here.
    if not after.root.module.files or after.environment.is_terragrunt:
        return
    planned = {
        names_of(each.address): each.address for each in file.changes if each.after.attributes
    }
    for names, address in planned.items():
        followed = names[: len(modules_along(after, names))]
        if not declaration_at(after, followed) and not unread_along(after, address):
            reason = f"the plan is not of AFTER, which does not declare {'.'.join(followed)}"
            yield BlindSpot(file.name, reason)
            return
