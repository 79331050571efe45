"""A predicted plan as a pull request comment. Text from the repository is only ever code."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from pipeline.analysis.root_plans import RootPlan, TreeDiff
from pipeline.report.plan_text import (
    ASSUMED,
    NOT_SEEN,
    STATUS_NOTES,
    UNCLAIMED_ADVICE,
    assumption_lines,
    blind_lines,
    change_lines,
    headline,
    is_eventful,
    one_line,
    refusal,
    remarks,
    sections,
)

# GitHub refuses a comment of more than 65,536 characters.
_MAX_CHARACTERS = 60_000
_MAX_LINES_PER_SECTION = 120
_MAX_LINES_PER_NOTE = 12
_MAX_LINE = 400


def render_markdown(diff: TreeDiff, first: Sequence[str] = ()) -> str:
    """Return the comment. `first` is Markdown that goes above the plans, which may be cut short."""
    parts = [f"### Predicted plan: {headline(diff)}", *remarks(diff), *filter(None, first)]
    if diff.unread:
        parts.append(code_block([f"{side}: {problem}" for side, problem in diff.unread]))
    if diff.unclaimed:
        parts += [
            f"**{NOT_SEEN}**",
            code_block(blind_lines(diff.unclaimed), _MAX_LINES_PER_NOTE),
            UNCLAIMED_ADVICE,
        ]
    if assumed := assumption_lines(diff):
        parts.append(_folded(ASSUMED, code_block(assumed, _MAX_LINES_PER_NOTE)))
    eventful = sorted(filter(is_eventful, diff.plans), key=_is_harmless)
    size = sum(map(len, parts))
    for shown, each in enumerate(eventful):
        for part in _root(each):
            if (size := size + len(part) + 2) > _MAX_CHARACTERS:
                left = len(eventful) - shown
                return "\n\n".join([*parts, f"Cut short, with {left} environment(s) to go."])
            parts.append(part)
    return "\n\n".join(parts)


def _is_harmless(each: RootPlan) -> bool:
    return not any(change.is_collateral for change in each.plan.changes)


def _root(each: RootPlan) -> Iterator[str]:
    here = headline(TreeDiff((each,), ()))
    yield f"#### {_span(each.root)}, environment {_span(each.environment)}: {here}"
    if each.status in STATUS_NOTES:
        yield STATUS_NOTES[each.status]
    if each.plan.errors:
        yield code_block([refusal(error) for error in each.plan.errors])
    if each.blind_spots:
        yield f"**{NOT_SEEN}**\n\n{code_block(blind_lines(each.blind_spots))}"
    for title, changes in sorted(sections(each.plan), key=lambda found: found[0] != "Collateral"):
        block = code_block([line for change in changes for line in change_lines(change)])
        heading = f"{title} ({len(changes)})"
        if title == "Collateral":
            yield f"**{heading}**\n\n{block}"
        else:
            yield _folded(heading, block)


def _folded(heading: str, block: str) -> str:
    return f"<details><summary>{heading}</summary>\n\n{block}\n\n</details>"


def _fence(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])


def _span(text: str) -> str:
    text, fence = one_line(text), _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def code_block(lines: list[str], limit: int = _MAX_LINES_PER_SECTION) -> str:
    shown = [one_line(line)[:_MAX_LINE] for line in lines[:limit]]
    if len(lines) > len(shown):
        shown.append(f"... and {len(lines) - len(shown)} more lines")
    text = "\n".join(shown)
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"
