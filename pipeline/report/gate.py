"""The verdict of the gate, as the last part of a predicted plan in each format."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import chain
from textwrap import wrap

from pipeline.analysis.gate import BroughtFinding, Verdict
from pipeline.report.plan_markdown import code_block
from pipeline.report.plan_text import one_line

_MAX_ITEMS = 10
_LAST_KEY = re.compile(r'\[(?:\d+|\*|"(?:[^"\\]|\\.)*")\]$')


def verdict_text(verdict: Verdict) -> str:
    lines = [line for title, details in _parts(verdict) for line in (title, *details, "")]
    return "\n".join(map(one_line, [*lines, *_summary(verdict)]))


def verdict_markdown(verdict: Verdict) -> str:
    parts = [f"**{line}**" for line in _summary(verdict)]
    parts += [f"{title}\n\n{code_block(details, 100)}" for title, details in _parts(verdict)]
    return "\n\n".join(parts)


def verdict_json(verdict: Verdict) -> dict[str, object]:
    return {
        "failed": verdict.fails,
        "collateral": list(dict.fromkeys(change.address for change in verdict.unaccepted)),
        "accepted": list(dict.fromkeys(change.address for change in verdict.accepted)),
        "findings": [finding._asdict() for finding in verdict.findings],
    }


def _summary(verdict: Verdict) -> list[str]:
    gate, diff = verdict.gate, verdict.diff
    causes = {
        "collateral change(s)": len(verdict.unaccepted),
        f"new finding(s) of {gate.severity} severity or worse": len(verdict.findings),
        "unknown": diff.unknowns if gate.strict else 0,
        "plan(s) likely to be refused": diff.refused if gate.strict else 0,
    }
    if verdict.fails:
        return [f"The gate fails: {', '.join(f'{n} {what}' for what, n in causes.items() if n)}."]
    if diff.unread:
        return ["The gate cannot judge the files that could not be read."] if gate.is_set else []
    blind = f", but could not judge {diff.unknowns} unknown" if diff.unknowns else ""
    return [f"The gate passes{blind}."] if gate.is_set else []


def _parts(verdict: Verdict) -> Iterator[tuple[str, list[str]]]:
    """Yield each title, which is ours, with lines that may hold the repository's text."""
    blocks = (_LAST_KEY.sub("", change.address) for change in verdict.unaccepted)
    parts: dict[str, Iterable[tuple[str, ...]]] = {
        "Findings that this edit brings:": map(_finding, verdict.findings),
        "Accepted, though collateral:": ((change.address,) for change in verdict.accepted),
        "Accepted, but no collateral change matches:": ((p,) for p in verdict.idle_patterns),
        "If the collateral changes are fine, accept them:": (
            (f"--accept {shlex.quote(block)}",) for block in blocks
        ),
    }
    for title, found in parts.items():
        if items := list(dict.fromkeys(found)):
            rest = [f"... and {len(items) - _MAX_ITEMS} more"] if items[_MAX_ITEMS:] else []
            yield title, [f"  {line}" for line in chain(*items[:_MAX_ITEMS], rest)]


def _finding(finding: BroughtFinding) -> tuple[str, ...]:
    was = f" (was {finding.raised_from})" if finding.raised_from else ""
    place = f"{finding.path}:{finding.line}"
    return (
        f"{finding.severity}{was} {finding.rule}: {finding.address}, {place}",
        *(f"    {line}" for text in (finding.message, finding.advice) for line in wrap(text, 96)),
    )
