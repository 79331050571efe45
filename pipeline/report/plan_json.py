"""A predicted plan as JSON. Every field is described in docs/diff.md."""

from __future__ import annotations

import json
from collections.abc import Mapping

from pipeline.analysis.blind_spots import BlindSpot
from pipeline.analysis.root_plans import RootPlan, TreeDiff
from pipeline.terraform.configs.addresses import spell
from pipeline.terraform.evaluation.environment import DEFAULT
from pipeline.terraform.plan.changes import Action, Change, Why
from pipeline.terraform.plan.display import lines_of


def render_json(diff: TreeDiff, more: Mapping[str, object] | None = None) -> str:
    document = {
        "changes": [
            *(_change(each, change) for each in diff.plans for change in each.plan.changes),
            *(_blind(e.root, e.environment, spot) for e in diff.plans for spot in e.blind_spots),
            *(_blind(".", DEFAULT, spot) for spot in diff.unclaimed),
        ],
        "plans": [_plan(each) for each in diff.plans],
        "unread": [
            {"side": side, "path": problem.path, "line": problem.line, "error": problem.reason}
            for side, problem in diff.unread
        ],
    }
    return json.dumps({**document, **(more or {})}, indent=2)


def _plan(each: RootPlan) -> dict[str, object]:
    plan = each.plan
    return {
        "root": each.root,
        "environment": each.environment,
        "status": each.status,
        "add": plan.count(Action.CREATE, Action.REPLACE),
        "change": plan.count(Action.UPDATE),
        "destroy": plan.count(Action.DELETE, Action.REPLACE),
        "forget": plan.count(Action.FORGET),
        "unknown": plan.count(Action.UNKNOWN) + len(each.blind_spots),
        "errors": plan.errors,
        "assumptions": each.assumptions,
        "outputs": each.outputs,
    }


def _blind(root: str, environment: str, spot: BlindSpot) -> dict[str, object]:
    """Return a blind spot as a change, so that a reader of `changes` alone cannot miss it."""
    return {
        "root": root,
        "environment": environment,
        "address": "*",
        "action": Action.UNKNOWN,
        "reason": spot.reason,
        "cause": Why.INTENDED,
        "collateral": False,
        "related": None,
        "moved_from": None,
        "deposed": None,
        "note": None,
        "path": spot.path,
        "line": None,
        "arguments": [],
    }


def _change(each: RootPlan, change: Change) -> dict[str, object]:
    related = change.explanation.related
    return {
        "root": each.root,
        "environment": each.environment,
        "address": change.address,
        "action": change.action,
        "reason": change.reason,
        "cause": change.why,
        "collateral": change.is_collateral,
        "related": spell(related) if related else None,
        "moved_from": spell(change.moved_from) if change.moved_from else None,
        "deposed": change.deposed,
        "note": change.note,
        "path": change.declaration.file.path if change.declaration else None,
        "line": change.declaration.line if change.declaration else None,
        "arguments": [
            {
                "name": line.path,
                "before": line.before,
                "after": line.after,
                "on_change": difference.effect,
                "certain": difference.doubt is None,
            }
            for difference in change.differences
            for line in lines_of(difference)
        ],
    }
