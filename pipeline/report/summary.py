"""The few lines that a run leaves on the terminal."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from pipeline.report.escaping import printable
from pipeline.report.grouping import FindingGroup, group_findings
from pipeline.report.headline import Headline, headline
from pipeline.report.records import Audit
from pipeline.report.wording import counted, incident_search, place, previous_run

_GROUPS_SHOWN = 5
_STYLES = {"critical": "bold red", "high": "red", "medium": "yellow", "low": "blue"}
_INDENT = 14


def show_summary(audit: Audit, reports_dir: Path) -> None:
    console = Console(highlight=False)
    for indent, line in _lines(audit, reports_dir):
        if console.is_terminal:
            console.print(Padding(line, (0, 0, 0, indent), expand=False))
        else:
            # A log is searched, so nothing is wrapped.
            print(" " * indent + line.plain)


def _lines(audit: Audit, reports_dir: Path) -> Iterator[tuple[int, Text]]:
    figures = headline(audit)
    yield 0, Text(figures.verdict, "bold")
    yield from ((2, line) for line in _figures(audit, figures))
    yield from ((2, Text(caveat, "yellow")) for caveat in figures.caveats)
    groups = group_findings(found for found in audit.findings if found.counts)
    for number, group in enumerate(groups[:_GROUPS_SHOWN], 1):
        yield 0, Text()
        yield from _group(number, group)
    yield 0, Text()
    if len(groups) > _GROUPS_SHOWN:
        rest = sum(len(group.findings) for group in groups[_GROUPS_SHOWN:])
        yield 0, Text(f"The reports have {counted(rest, 'more open finding')}.")
    yield 0, Text(printable(f"Reports: {reports_dir / 'index.html'}, and other formats beside it"))


def _figures(audit: Audit, figures: Headline) -> Iterator[Text]:
    if figures.open:
        severities = figures.by_severity.items()
        yield Text(", ").join(Text(f"{n:,} {name}", _STYLES[name]) for name, n in severities if n)
    if audit.run.previous_as_of:
        since = f"Since {previous_run(audit.run)}"
        yield Text(f"{since}: {figures.new:,} new, {figures.fixed:,} fixed.")
    if figures.waived or figures.info:
        yield Text(f"Not counted: {figures.waived:,} waived, {figures.info:,} info.")
    if audit.run.history_since:
        yield Text(incident_search(audit))
    yield Text(
        f"Read {counted(figures.files - figures.files_failed, 'file')}: "
        f"{counted(figures.resources, 'resource')}, {counted(figures.repetitions, 'repetition')}"
        f" ({figures.unresolved:,} unresolved)."
    )


def _group(number: int, group: FindingGroup) -> Iterator[tuple[int, Text]]:
    first = group.first
    title = Text.assemble(
        f"{number}. ",
        (f"{first.severity:<9}", _STYLES[first.severity]),
        (printable(first.address), "bold"),
        f"  {printable(first.rule)}{' (stale)' if first.stale else ''}",
    )
    yield 2, title
    yield _INDENT, Text(printable(f"{first.repo}  {place(first.path, first.line)}"), "dim")
    yield _INDENT, Text(printable(first.message))
    if first.collection:
        elsewhere = f"{first.collection_repo} " if first.collection_repo != first.repo else ""
        where = place(first.collection_path, first.collection_line)
        others = len(group.findings) - 1
        also = f", also behind {counted(others, 'other finding')}" if others else ""
        line = f"Collection: {first.collection}{f' ({elsewhere}{where})' if where else ''}{also}"
        yield _INDENT, Text(printable(line), "dim")
