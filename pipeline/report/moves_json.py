"""The moves for an edit as JSON. Every field is described in docs/moves.md."""

from __future__ import annotations

import json

from pipeline.analysis.moves.proposal import MoveProposal, RootMoves
from pipeline.analysis.root_plans import TreeDiff
from pipeline.terraform.configs.addresses import spell
from pipeline.terraform.plan.changes import Action, Plan


def render_moves_json(diff: TreeDiff, proposal: MoveProposal) -> str:
    document = {
        "moves": [
            _where(each) | {"from": spell(move.source), "to": spell(move.target), "by": move.by}
            for each in proposal.roots
            for move in each.moves
        ],
        "moved_blocks": [
            {"path": each.anchor.file.path, "from": spell(each.source), "to": spell(each.target)}
            for each in proposal.blocks
        ],
        "plans": [
            _where(each)
            | {
                "without": _totals(each.without.plan),
                "with": _totals(each.plan),
                "script": each.script,
                "obstacles": each.obstacles,
                "unseen": each.unseen,
                "assumptions": each.without.assumptions,
            }
            for each in proposal.roots
        ],
        "unseen": [
            *(spot.reason for spot in diff.unclaimed),
            *(f"{side}: {problem}" for side, problem in diff.unread),
        ],
    }
    return json.dumps(document, indent=2)


def _where(each: RootMoves) -> dict[str, object]:
    return {"root": each.without.root, "environment": each.without.environment}


def _totals(plan: Plan) -> dict[str, object]:
    return {
        "add": plan.count(Action.CREATE, Action.REPLACE),
        "change": plan.count(Action.UPDATE),
        "destroy": plan.count(Action.DELETE, Action.REPLACE),
        "unknown": plan.count(Action.UNKNOWN),
        "collateral": sum(change.is_surely_collateral for change in plan.changes),
        "errors": plan.errors,
    }
