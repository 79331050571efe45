"""The sections on how far the figures can be relied on: waivers, gaps, method and runs."""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.report.quarterly.document import Column, Paragraph, Points, ReportPart, Table
from pipeline.report.quarterly.figures import Figures, Row
from pipeline.report.quarterly.summary import coverage_news, waiver_news
from pipeline.report.quarterly.wording import long_day, number_ranges, owner_name, verb
from pipeline.report.wording import counted, listing, unfollowed_calls

_METHOD = (
    (
        "Source",
        "tfaudit reads Terraform code and its history. It does not see the running systems, so it "
        "reports risks and predictions, never observed damage.",
    ),
    (
        "Severity",
        "By default, a risk from tracking by position runs from low to critical with the damage "
        "that one edit would do, and a fault that would stop a deployment is high.",
    ),
    (
        "Start and end",
        "The start is the last run before the quarter and the end is the last run in it. Changes "
        "are counted run by run, so a finding that comes and goes is both opened and fixed.",
    ),
    (
        "Fixed",
        "The finding is gone from code that the audit could read, whether that code was corrected "
        "or deleted. A finding in code that could not be read stays as it was.",
    ),
    (
        "Repeatable",
        "Runs in later quarters do not change these figures. Only a run added to this quarter, or "
        "backdated to before it, can.",
    ),
)


def waivers(figures: Figures) -> Iterator[ReportPart]:
    yield Paragraph(
        "A waiver records a decision to accept a finding. When it lapses, the finding is open "
        f"again unless it has been fixed or the waiver renewed. {waiver_news(figures)}"
    )
    columns = [
        Column("waiver_expires", "Last day", "day"),
        Column("severity", "Severity", "severity"),
        Column("repo", "Repository", "name"),
        Column("address", "Where", "code"),
        Column("owned_by", "Owner", "name"),
        Column("waiver_reason", "Reason given", "text"),
        Column("owner", "All owners", "name", printed=False),
        Column("rule", "Rule", "code", printed=False),
        Column("path", "File", "code", printed=False),
        Column("waiver_source", "Waived in", "text", printed=False),
    ]
    if rows := [{**row, "owned_by": owner_name(row["owner"])} for row in figures.lapsing_waivers]:
        yield Table("Waivers lapsing", columns, rows)


def gaps(figures: Figures) -> Iterator[ReportPart]:
    now = figures.now
    text = coverage_news(figures)
    if gap := unfollowed_calls(now["calls"], now["calls_unfollowed"], now["calls_partly_followed"]):
        text += f" {gap}"
    if unresolved := now["unresolved"]:
        text += (
            f" In {unresolved:,} of the {counted(now['repetitions'], 'place')} where the code "
            "repeats something, it could not tell whether that is safe."
        )
    if stale := now["stale"]:
        text += (
            f" In unread code, {counted(stale, 'finding')} {verb(stale, 'is', 'are')} counted as "
            "last seen."
        )
    yield Paragraph(
        f"{text} Findings do not cover modules that were not followed, or paths that the "
        "configuration excludes."
    )
    columns = [
        Column("repo", "Repository", "name"),
        Column("problem", "Problem", "name"),
        Column("files_failed", "Files not read"),
        Column("unresolved", "Not classified"),
        Column("stale", "Findings as last seen"),
    ]
    if rows := [_gap(row) for row in figures.unscanned]:
        yield Table("Not scanned", columns, rows)


def _gap(row: Row) -> Row:
    if row["status"] == "failed":
        problem = f"{'Dropped while unreadable' if row['is_dropped'] else 'Not read'}: "
        return {**row, "problem": f"{problem}{row['error']}"} | dict.fromkeys(
            ("files_failed", "unresolved")
        )
    problems = [
        row["files_failed"] and "some files could not be read",
        row["unresolved"] and "some code could not be classified",
        row["runs_failed"] and f"unreadable in {counted(row['runs_failed'], 'earlier run')}",
    ]
    return {**row, "problem": "; ".join(filter(None, problems)).capitalize()}


def scope(figures: Figures) -> Iterator[ReportPart]:
    if not figures.scope_changes:
        since = "after the first run" if figures.is_first else "between these runs"
        yield Paragraph(f"The repositories and the rules stayed the same {since}.")
        return
    columns = [
        Column("day", "Date", "day"),
        Column("kind", "Kind", "text"),
        Column("name", "Name", "name"),
        Column("change", "Change", "text"),
    ]
    yield Table("Audit changes", columns, figures.scope_changes, limit=10)


def method(figures: Figures) -> Iterator[ReportPart]:
    notes = counted(figures.now["notes"], "note")
    left_out = f"Findings of severity info ({notes} at the end) are in no count in this report."
    yield Points([*_METHOD, ("Style notes", left_out)])


def runs(figures: Figures) -> Iterator[ReportPart]:
    own = [run for run in figures.quarter_runs if not run["is_opening"]]
    text = f"This report rests on {verb(len(own), 'run', 'runs')} "
    text += number_ranges(run["run_id"] for run in own)
    if not figures.is_first:
        now = figures.now
        text += f", and starts from run {now['opening_run_id']} of {long_day(now['opening_day'])}"
    text += "."
    if earlier := [
        f"{row['closing_run_id']} ({row['quarter']})"
        for row in figures.quarter_totals[:-1]
        if row["runs"]
    ]:
        text += f" The trend uses {verb(len(earlier), 'run', 'runs')} {listing(earlier)}."
    yield Paragraph(f"{text} The workbook gives the commit audited in each repository.")
    columns = [
        Column("run", "Run", "text"),
        Column("as_of", "As of", "day"),
        Column("kind", "Kind", "text"),
        Column("made", "Made on", "day"),
        Column("tool_version", "tfaudit", "text"),
        Column("repos", "Repositories"),
        Column("repos_failed", "Not read"),
        Column("open_findings", "Open findings"),
        Column("history_since", "Commits searched from", "day", printed=False),
    ]
    rows = [
        {
            **run,
            "run": f"{run['run_id']}{' (start)' * run['is_opening']}",
            "kind": "backdated" if run["backdated"] else "live",
            "made": run["started_at"].date(),
        }
        for run in reversed(figures.quarter_runs)
    ]
    yield Table("Runs", columns, rows)
