"""The moves for an edit as text: in full for `tfaudit moves`, and in short beside a plan."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pipeline.analysis.moves.proposal import MoveProposal, RootMoves
from pipeline.analysis.root_plans import TreeDiff
from pipeline.report.plan_text import (
    ASSUMED,
    assumption_lines,
    blind_lines,
    change_lines,
    headline,
    one_line,
    refusal,
)
from pipeline.terraform.configs.addresses import spell
from pipeline.terraform.configs.moved import moved_block
from pipeline.terraform.plan.changes import Plan

NO_HELP = "Where no move helps"
UNSEEN = "Not seen, so there may be more to move"
_MAX_CHANGES = 20
_MAX_OFFERED = 20


def render_moves(diff: TreeDiff, proposal: MoveProposal, is_written: bool = False) -> str:
    """Return the moves, the plans with and without them, and their blocks and scripts."""
    lines: list[str] = []
    for each in proposal.roots:
        if each.moves or each.obstacles or each.unseen:
            lines += _root_lines(each)
    for path, text in blocks_by_file(proposal).items():
        lines += [f"{'Added' if is_written else 'Add'} to {path}:", "", *text.splitlines(), ""]
    for each in proposal.roots:
        if each.script:
            lines += [f"Script for {title(each)}:", "", *each.script.splitlines(), ""]
    if diff.unclaimed:
        lines += [f"{UNSEEN}:", *blind_lines(diff.unclaimed), ""]
    if assumed := assumption_lines(diff):
        lines += [f"{ASSUMED}:", *(f"  {line}" for line in assumed), ""]
    return "\n".join(map(one_line, [*lines, _conclusion(diff, proposal, is_written)]))


def offer_lines(proposal: MoveProposal) -> list[str]:
    """Return the moves that a plan's text offers, with a blank line after them."""
    lines: list[str] = []
    for each in proposal.roots:
        if each.moves:
            lines += [f"Moves for {title(each)}:", *_cut(move_lines(each), _MAX_OFFERED)]
            lines += [f"  With them: {totals(each, each.plan)}.", ""]
        if notes := _cut(_indented(each.obstacles), _MAX_OFFERED):
            lines += [f"{NO_HELP}, in {title(each)}:", *notes, ""]
    if any(each.moves for each in proposal.roots):
        lines += ["`tfaudit moves BEFORE AFTER` gives their moved blocks and scripts.", ""]
    return lines


def title(each: RootMoves) -> str:
    return f"root {each.without.root}, environment {each.without.environment}"


def totals(each: RootMoves, plan: Plan) -> str:
    """Return the totals of one of the environment's two plans."""
    collateral = sum(change.is_surely_collateral for change in plan.changes)
    counted = headline(TreeDiff((each.with_plan(plan),), ()))
    return f"{counted}; {collateral} collateral" if collateral else counted


def move_lines(each: RootMoves) -> list[str]:
    ways = {"moved": "moved block", "state_mv": "state mv"}
    return [f"  {spell(m.source)} -> {spell(m.target)}  # {ways[m.by]}" for m in each.moves]


def blocks_by_file(proposal: MoveProposal) -> dict[str, str]:
    """Return the text of the `moved` blocks for each file."""
    found: dict[str, list[str]] = defaultdict(list)
    for block in proposal.blocks:
        found[block.anchor.file.path].append(moved_block(block.source, block.target))
    return {path: "\n\n".join(blocks) for path, blocks in found.items()}


def _root_lines(each: RootMoves) -> Iterator[str]:
    yield from (f"Root {each.without.root}, environment {each.without.environment}", "")
    if each.moves:
        yield from ("Moves:", *move_lines(each), "")
        yield from _plan_lines("Without the moves", each, each.without.plan)
        yield from _plan_lines("With the moves", each, each.plan)
    else:
        yield from _plan_lines("With no moves", each, each.plan)
    for heading, notes in ((NO_HELP, each.obstacles), (UNSEEN, each.unseen)):
        yield from [f"{heading}:", *_cut(_indented(notes), _MAX_CHANGES), ""] if notes else ()


def _plan_lines(heading: str, each: RootMoves, plan: Plan) -> Iterator[str]:
    yield f"{heading}: {totals(each, plan)}."
    yield from (f"  {refusal(error)}" for error in plan.errors)
    changes = sorted(plan.changes, key=lambda change: not change.is_surely_collateral)
    lines = [next(change_lines(c)) + "  # collateral" * c.is_surely_collateral for c in changes]
    yield from (*_cut(lines, _MAX_CHANGES), "")


def _indented(notes: Sequence[str]) -> list[str]:
    return [f"  {note}" for note in notes]


def _cut(lines: list[str], limit: int) -> list[str]:
    more = len(lines) - limit
    return [*lines[:limit], f"  ... and {more} more"] if more > 0 else lines


def _conclusion(diff: TreeDiff, proposal: MoveProposal, is_written: bool) -> str:
    blocks, scripts = len(proposal.blocks), sum(bool(each.script) for each in proposal.roots)
    hint = " (--write adds them)" if not is_written else ""
    parts = [f"{blocks} moved block(s){hint}"] * bool(blocks)
    parts += [f"{scripts} script(s) for you to run"] * bool(scripts)
    if parts:
        return f"Moves: {' and '.join(parts)}."
    if any(each.obstacles for each in proposal.roots):
        return "No move helps."
    if diff.unread or diff.unknowns or any(each.unseen for each in proposal.roots):
        return "No moves found, but not all of the plan is known."
    return "No moves are needed."
