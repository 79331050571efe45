"""What is predicted of an edit: a plan for each environment, and what could not be seen."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from pipeline.analysis.blind_spots import (
    BlindSpot,
)
from pipeline.analysis.project import Project
from pipeline.terraform.configs.model import Problem
from pipeline.terraform.plan.changes import Action, Plan
from pipeline.terraform.plan.prediction import Prediction


@dataclass(frozen=True)
class RootPlan:
    """The plan of one root module in one environment.

    An `added` environment is planned from empty state, a `removed` one to empty source.
    `assumptions` are the defaults that the plan rests on, though a real run may override them.
    `outputs` are the names of those that may change. A kept environment that changes has the
    `prediction` behind its plan, from which moves are worked out.
    """

    root: str
    environment: str
    status: Literal["kept", "added", "removed"]
    plan: Plan
    blind_spots: tuple[BlindSpot, ...] = ()
    assumptions: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    prediction: Prediction | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class TreeDiff:
    """The plans that an edit leads to.

    `unread` has each file that an affected root needs and that failed, with its side.
    `unclaimed` has each changed file that could be an input, and that no root module reads,
    and each call that may lead to a changed folder without being followed.
    `projects` are those before and after the edit, if anything was planned.
    """

    plans: tuple[RootPlan, ...]
    unread: tuple[tuple[str, Problem], ...]
    unclaimed: tuple[BlindSpot, ...] = ()
    projects: tuple[Project, Project] | None = field(default=None, compare=False, repr=False)

    @property
    def unknowns(self) -> int:
        """The number of changes and blind spots that cannot be predicted."""
        within = (each.plan.count(Action.UNKNOWN) + len(each.blind_spots) for each in self.plans)
        return sum(within) + len(self.unclaimed)

    @property
    def refused(self) -> int:
        """The number of plans that Terraform is likely to refuse."""
        return sum(bool(each.plan.errors) for each in self.plans)
