"""Compares the plans with and without moves, whatever their unknowns turn out to be."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from pipeline.terraform.configs.addresses import Address, names_of, sort_key
from pipeline.terraform.plan.changes import Action, Change, Plan, Why
from pipeline.terraform.plan.moves import Names

_PROTECTED = "prevent_destroy"


def cost(plan: Plan) -> tuple[int, int, int]:
    """Return what orders plans from better to worse."""
    changes = _changes(plan)
    replaced = sum(change.action is Action.REPLACE for change in changes)
    return len(changes), replaced, sum(len(change.differences) for change in changes)


def is_no_worse(plan: Plan, than: Plan) -> bool:
    """Return whether the plan has no new error, no more changes and no more replacements.

    What it may change counts against it, and only what `than` is sure to change counts for it.
    """
    others = {error for error in plan.errors if _PROTECTED not in error}
    if len(plan.errors) > len(than.errors) or not others <= set(than.errors):
        return False
    old = {(change.steps, change.action): change for change in _changes(than)}
    new = []
    for change in _changes(plan):
        twin = old.get((change.steps, change.action))
        if twin and _is_within(change, twin):
            del old[change.steps, change.action]
        else:
            new.append(change)
    sure = [change for change in old.values() if change.expected is not None]
    spared = max(0, _count(sure, Action.DELETE) - _count(new, Action.DELETE))
    may_replace = [c for c in new if c.action is Action.REPLACE or _is_undecided(c)]
    # Where no provider facts tell, an argument that changes on both sides does the same on both.
    undecided = {name for c in sure if _is_undecided(c) for name in _arguments(c)}
    may_replace = [c for c in may_replace if not (_arguments(c) and _arguments(c) <= undecided)]
    return len(new) <= len(sure) and len(may_replace) <= _count(sure, Action.REPLACE) + spared


def doubted_blocks(shown: Plan, predicted: Plan) -> set[Names]:
    """Return the blocks with a predicted change that a real plan or a state does not bear out."""
    sure = {change.steps for change in shown.changes if change.expected}
    changes = (c for c in predicted.changes if c.expected and not c.steps[-1].is_module)
    return {names_of(change.steps) for change in changes if change.steps not in sure}


def carried_over(shown: Plan, unmoved: Plan, moved: Plan) -> Plan:
    """Return the plan that is `shown`, with what the moves change in its prediction."""
    if moved is unmoved:
        return shown
    was, now = ({_outline(c): c for c in plan.changes} for plan in (unmoved, moved))
    touched = {
        change.steps for key, change in (was | now).items() if not (key in was and key in now)
    }

    def is_touched(address: Address) -> bool:
        return any(address[: end + 1] in touched for end in range(len(address)))

    changes = [change for change in shown.changes if not is_touched(change.steps)]
    changes += [change for change in moved.changes if is_touched(change.steps)]
    errors = [error for error in shown.errors if error not in unmoved.errors]
    changes.sort(key=lambda change: sort_key(change.steps))
    return Plan(tuple(changes), tuple(dict.fromkeys([*moved.errors, *errors])))


def _outline(change: Change) -> Hashable:
    paths = tuple(each.path for each in change.differences)
    return change.steps, change.deposed, change.action, change.why, paths


def _changes(plan: Plan) -> list[Change]:
    return [
        change for change in plan.changes if change.why is not Why.RECURRING and not change.deposed
    ]


def _count(changes: Sequence[Change], action: Action) -> int:
    return sum(change.expected is action for change in changes)


def _is_undecided(change: Change) -> bool:
    is_at_most_updated = change.differences and all(
        each.effect is Action.UPDATE for each in change.differences
    )
    is_open = change.action is Action.UNKNOWN and change.expected in (None, Action.UPDATE)
    return is_open and not is_at_most_updated


def _arguments(change: Change) -> set[tuple[str, str]]:
    return {(change.steps[-1].name, each.name) for each in change.differences}


def _is_within(change: Change, twin: Change) -> bool:
    """Return whether the change can do nothing that its twin at the same address does not."""
    if change.action is not Action.UNKNOWN:
        return True
    return change.expected in (None, twin.expected) and _arguments(change) <= _arguments(twin)
