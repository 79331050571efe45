"""A predicted plan as text that reads like Terraform's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pipeline.analysis.blind_spots import BlindSpot
from pipeline.analysis.root_plans import RootPlan, TreeDiff
from pipeline.terraform.configs.addresses import spell
from pipeline.terraform.plan.changes import Action, Change, Difference, Plan, Why
from pipeline.terraform.plan.comparison import loosened, same
from pipeline.terraform.plan.display import HIDDEN, Line, lines_of, show
from pipeline.terraform.values.name_fields import by_name
from pipeline.terraform.values.secrets import is_secret_name

_SIGNS = {
    Action.CREATE: "+",
    Action.UPDATE: "~",
    Action.REPLACE: "-/+",
    Action.DELETE: "-",
    Action.FORGET: ".",
    Action.UNKNOWN: "?",
}
_OUTCOMES = {
    Action.CREATE: "will be created",
    Action.UPDATE: "will be updated in place",
    Action.REPLACE: "will be replaced",
    Action.DELETE: "will be destroyed",
    Action.FORGET: "will be forgotten, not destroyed",
    Action.UNKNOWN: "cannot be predicted",
}
STATUS_NOTES = {
    "added": "New, so it is planned from empty state.",
    "removed": "Gone from the source. Run `terraform destroy` first, or all this is left running.",
}
_ADVICE = {
    Why.SHIFTED: "To avoid shifts, move to for_each first; `tfaudit fix` writes that change.",
    Why.LOST_ADDRESS: "To keep an instance, add a `moved` block from its old address to its new.",
}
NOT_SEEN = "Effect unknown"
ASSUMED = "Assumed, though a real run may be given other values"
UNCLAIMED_ADVICE = "If a root module takes such a file, state that environment in the config."
_MAX_LINES_PER_CHANGE = 12
_MAX_ASSUMPTIONS = 5


def render_text(diff: TreeDiff, offer: Sequence[str] = ()) -> str:
    """Return the plans. The lines of `offer` go above the totals, which come last."""
    lines: list[str] = []
    for each in filter(is_eventful, diff.plans):
        lines += [f"Root {each.root}, environment {each.environment}", ""]
        lines += [STATUS_NOTES[each.status], ""] if each.status in STATUS_NOTES else []
        lines += [line for error in each.plan.errors for line in (refusal(error), "")]
        for title, changes in sections(each.plan):
            lines += [f"{title}:", *(line for c in changes for line in change_lines(c)), ""]
        if each.blind_spots:
            lines += [f"{NOT_SEEN}:", *blind_lines(each.blind_spots), ""]
        if sum(map(is_eventful, diff.plans)) > 1 and each.plan.changes:
            lines += [f"Here: {headline(TreeDiff((each,), ()))}.", ""]
    if diff.unclaimed:
        lines += [f"{NOT_SEEN}:", *blind_lines(diff.unclaimed), "", UNCLAIMED_ADVICE]
    if assumed := assumption_lines(diff):
        lines += [f"{ASSUMED}:", *(f"  {line}" for line in assumed), ""]
    lines += [*offer, *remarks(diff), f"Plan: {headline(diff)}."]
    return "\n".join(map(one_line, lines))


def one_line(text: str) -> str:
    """Return the text on one line, so that a name from a repository cannot start its own."""
    return " ".join(text.splitlines())


def is_eventful(each: RootPlan) -> bool:
    return bool(
        each.plan.changes or each.plan.errors or each.blind_spots or each.status == "removed"
    )


def blind_lines(spots: Sequence[BlindSpot]) -> list[str]:
    return [f"  ? {spot.reason}" for spot in spots]


def assumption_lines(diff: TreeDiff) -> list[str]:
    """Return a line for each root module whose plans rest on defaults."""
    by_root: dict[str, set[str]] = {}
    for each in diff.plans:
        if each.assumptions:
            by_root.setdefault(each.root, set()).update(each.assumptions)
    lines = []
    for root, assumptions in by_root.items():
        more = len(assumptions) - _MAX_ASSUMPTIONS
        shown = ", ".join(sorted(assumptions)[:_MAX_ASSUMPTIONS])
        shown = shown.replace(", the default of ", ", of ")
        lines.append(f"in {root}: {shown}" + (f", and {more} more" if more > 0 else ""))
    return lines


def headline(diff: TreeDiff) -> str:
    """Return the totals, with whatever keeps them from being the whole answer."""
    caveats = {
        "unknown": diff.unknowns,
        "likely to be refused": diff.refused,
        "unread": len({problem.path for _, problem in diff.unread}),
    }
    counted = [f"{number} {what}" for what, number in caveats.items() if number]
    return "; ".join([totals([each.plan for each in diff.plans]), *counted])


def refusal(error: str) -> str:
    return f"Terraform is likely to refuse this plan: {error}"


def sections(plan: Plan) -> list[tuple[str, list[Change]]]:
    grouped: dict[str, list[Change]] = {
        "Intended": [],
        "Collateral": [],
        "On every plan": [],
        "Unknown": [],
    }
    for change in plan.changes:
        if change.action is Action.UNKNOWN and not change.is_surely_collateral:
            grouped["Unknown"].append(change)
        elif change.why is Why.RECURRING:
            grouped["On every plan"].append(change)
        else:
            grouped["Collateral" if change.is_collateral else "Intended"].append(change)
    return [(title, changes) for title, changes in grouped.items() if changes]


def change_lines(change: Change) -> Iterator[str]:
    deposed = f" (deposed object {change.deposed})" if change.deposed else ""
    yield f"{_SIGNS[change.action]:>3} {change.address}{deposed} {_OUTCOMES[change.action]}"
    moved = change.moved_from and f"moved from {spell(change.moved_from)}"
    notes = (change.reason, change.note, moved, _cause(change))
    yield from (f"      # {note}" for note in notes if note)
    details = [
        f"      {line.path}: {line.before} -> {line.after}"
        + _unseen(each, line)
        + ("  # forces replacement" if each.effect is Action.REPLACE and not each.doubt else "")
        for each in change.differences
        for line in lines_of(each)
        if line.before != line.after or not each.doubt
    ]
    yield from details[:_MAX_LINES_PER_CHANGE]
    if len(details) > _MAX_LINES_PER_CHANGE:
        yield f"      ... and {len(details) - _MAX_LINES_PER_CHANGE} more"


def _unseen(difference: Difference, line: Line) -> str:
    """Return what changes, where both sides look alike."""
    if difference.only_marks:
        return "  # only its sensitivity changes"
    is_alike = line.before == line.after != HIDDEN and same(
        loosened(difference.before), loosened(difference.after)
    )
    return "  # only its type changes" if is_alike else ""


def _cause(change: Change) -> str | None:
    why, related, shift = change.explanation
    if shift and not any(is_secret_name(each.spelling) for each in change.differences):
        return f"shifted: was {show(by_name(shift.before))}, is now {show(by_name(shift.after))}"
    if related is None:
        by_length = "shifted: computed from a length() that changes"
        return None if why is not Why.SHIFTED else "shifted" if shift else by_length
    if why is Why.DOWNSTREAM:
        return f"follows {spell(related)}"
    if change.differences:
        return f"gets what another instance had, not what {spell(related)} had"
    verb = "comes back as" if change.expected is Action.DELETE else "takes the place of"
    return f"{'shifted' if why is Why.SHIFTED else 'lost address'}: {verb} {spell(related)}"


def totals(plans: Sequence[Plan]) -> str:
    def count(*actions: Action) -> int:
        return sum(plan.count(*actions) for plan in plans)

    return (
        f"{count(Action.CREATE, Action.REPLACE)} to add, {count(Action.UPDATE)} to change, "
        f"{count(Action.DELETE, Action.REPLACE)} to destroy"
    )


def remarks(diff: TreeDiff) -> list[str]:
    """Return what the totals leave out, and what to do about collateral changes."""
    changes = [change for each in diff.plans for change in each.plan.changes]
    known = [c for c in changes if c.action is not Action.UNKNOWN or c.is_surely_collateral]
    lines = [advice for why, advice in _ADVICE.items() if any(c.why is why for c in changes)]
    if collateral := sum(change.is_collateral for change in known):
        lines.append(f"Collateral: {collateral} of {len(known)} changes.")
    if forgotten := sum(change.action is Action.FORGET for change in known):
        lines.append(f"To forget: {forgotten}.")
    if diff.unknowns:
        lines.append(f"Unknown, and not in the totals: {diff.unknowns}.")
    if diff.unread:
        lines.append(f"Files that could not be read: {len({p.path for _, p in diff.unread})}.")
    elif not diff.unclaimed and not any(map(is_eventful, diff.plans)):
        proviso = ", if the assumed values hold" if assumption_lines(diff) else ""
        if outputs := sorted({name for each in diff.plans for name in each.outputs}):
            return [*lines, f"Only outputs may change{proviso}: {', '.join(outputs)}."]
        lines.append(f"No changes{proviso}." if diff.plans else "No root module is affected.")
    return lines
