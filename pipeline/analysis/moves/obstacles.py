"""Why an instance is not moved, or why moving it would not save it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pipeline.hcl.syntax import Expr, GetAttr, Name, children
from pipeline.terraform.configs.addresses import EVERY, Address, names_of, spell
from pipeline.terraform.configs.selections import as_selection
from pipeline.terraform.evaluation.bodies import expressions_of
from pipeline.terraform.evaluation.symbols import is_pending, unknowns_in
from pipeline.terraform.plan.changes import Action, Change, Plan, Why

WOULD_BE_WORSE = "its moves are left out, as they could make the plan worse"
IMPORTED = "an import block would import it again once it has moved; remove that block first"
TOO_MANY = "some blocks have too many edited instances to compare each with each"
_MAX_NAMED = 3


class MoveObstacle(NamedTuple):
    """What is in the way at an address. It `is_replaced` if it is lost wherever it goes."""

    address: Address
    reason: str
    is_replaced: bool = False


def own_causes(change: Change) -> list[str]:
    """Return the arguments that replace an instance, other than by waiting for another."""
    forcing = (d for d in change.differences if d.effect is Action.REPLACE and not d.doubt)
    return [each.name for each in forcing if not any(map(is_pending, unknowns_in(each.after)))]


def still_replaced(prior: Address, change: Change) -> MoveObstacle:
    """Return the obstacle for a move after which the plan has this replacement."""
    if not (forcing := own_causes(change)):
        return MoveObstacle(prior, "it follows an instance that is replaced", True)
    numbered = [name for name in forcing if _is_numbered(change, name)]
    cause = "is computed from the index" if numbered else "changes too"
    reason = f"a move would not save it: {(numbered or forcing)[0]} {cause}, which replaces it"
    return MoveObstacle(prior, reason, True)


def alike(prior: Address, candidates: Sequence[Address]) -> MoveObstacle:
    if len(candidates) == 1:
        return MoveObstacle(
            prior, f"it and another are alike; either may be {spell(candidates[0])}"
        )
    named = " or ".join(map(spell, candidates[:_MAX_NAMED]))
    more = " or others" if len(candidates) > _MAX_NAMED else ""
    return MoveObstacle(prior, f"the candidates are alike; it may be {named}{more}")


def left_in(plan: Plan, explained: Iterable[MoveObstacle]) -> Iterator[MoveObstacle]:
    """Yield an obstacle for each shift or lost address in the plan that has none yet."""
    known = {names_of(each.address) for each in explained}
    for change in plan.changes:
        blocks = _blocks_along(change.steps) | _blocks_along(change.explanation.related or ())
        if known & blocks or not change.is_surely_collateral:
            continue
        if change.why is not Why.DOWNSTREAM and change.differences:
            name = change.differences[0].name
            yield MoveObstacle(change.steps, f"no move keeps {name} from changing with a position")
        elif change.why is not Why.DOWNSTREAM and change.expected is Action.DELETE:
            yield MoveObstacle(change.steps, "nothing shows which new instance it is, if any")


def unseen_in(plan: Plan, predicted: Plan) -> Iterator[MoveObstacle]:
    """Yield the changes behind which there may be instances to move that cannot be listed.

    A real plan has no unknowns, so those of the `predicted` one count where it has changes.
    """
    changed = {block for change in plan.changes for block in _blocks_along(change.steps)}
    for change in (*plan.changes, *predicted.changes):
        is_open = change.steps[-1].is_module or any(step.key is EVERY for step in change.steps)
        is_unseen = change.action is Action.UNKNOWN and (is_open or not change.differences)
        if is_unseen and change.reason and names_of(change.steps) in changed:
            yield MoveObstacle(change.steps, change.reason)


def _blocks_along(address: Address) -> set[tuple[str, ...]]:
    return {names_of(address[: end + 1]) for end in range(len(address))}


def summarised(obstacles: Iterable[MoveObstacle]) -> tuple[str, ...]:
    """Return a line for each block and reason."""
    groups: dict[object, list[MoveObstacle]] = defaultdict(list)
    for each in dict.fromkeys(obstacles):
        groups[names_of(each.address), each.reason].append(each)
    lines = []
    for first, *others in groups.values():
        more = f" and {len(others)} more" if others else ""
        lines.append(f"{spell(first.address)}{more}: {first.reason}".removeprefix(": "))
    return tuple(lines)


def _is_numbered(change: Change, name: str) -> bool:
    exprs = expressions_of(change.declaration.body, name) if change.declaration else ()
    return any(map(_has_index, exprs))


def _has_index(expr: Expr) -> bool:
    """Return whether `count.index` is used for more than to select an element."""
    if isinstance(expr, GetAttr) and isinstance(expr.target, Name):
        return (expr.target.name, expr.name) == ("count", "index")
    if selection := as_selection(expr):
        return selection.locates or _has_index(selection.collection)
    return any(map(_has_index, children(expr)))
