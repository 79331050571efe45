"""The sections on how the numbers moved: the trend, the account, and the quarter before."""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.report.quarterly import charts
from pipeline.report.quarterly.document import Chart, Column, Paragraph, ReportPart, Table
from pipeline.report.quarterly.figures import Figures, Row
from pipeline.report.quarterly.summary import labelled_quarters
from pipeline.report.quarterly.wording import long_day, verb
from pipeline.report.wording import counted

# The lines of the account: key, label and sign.
_IN_THE_CODE = (
    ("opened", "Opened", 1),
    ("reopened", "Reopened", 1),
    ("waivers_lapsed", "Waivers lapsed", 1),
    ("fixed", "Fixed", -1),
    ("waived", "Waived", -1),
)
_IN_THE_AUDIT = (
    ("first_run", "Found by the first run", 1),
    ("repos_added", "Found in added repositories", 1),
    ("repos_dropped", "Gone with dropped repositories", -1),
    ("rules_added", "Found by changed rules", 1),
    ("rules_removed", "Cleared by changed rules", -1),
    ("regraded", "Severity regraded", 1),
)
# What is compared with the quarter before: key, label, and whether more is better.
_MEASURES = (
    ("open_at_end", "Open findings", False),
    ("serious", "Critical or high", False),
    ("risk_score", "Risk score", False),
    ("opened", "Opened", False),
    ("reopened", "Reopened", False),
    ("fixed", "Fixed", True),
    ("waived", "Waived", None),
    ("median_days_to_fix", "Median days to fix", False),
    ("incidents", "Incidents recorded", False),
    ("adoption", "Tracked by name", True),
    ("repos", "Repositories audited", None),
    ("repos_failed", "Repositories not read", False),
)


def trend(figures: Figures) -> Iterator[ReportPart]:
    yield Paragraph(
        "The position at the last run of each quarter. The risk score adds up the scores of all "
        "open findings, so one dangerous finding counts for more than several minor ones."
    )
    columns = [
        Column("label", "Quarter", "text"),
        Column("closing_day", "As of", "day"),
        Column("repos", "Repositories"),
        *(Column(name, name.capitalize()) for name in ("critical", "high", "medium", "low")),
        Column("open_at_end", "All open"),
        Column("risk_score", "Risk score"),
        Column("adoption", "Tracked by name", "percent"),
    ]
    quarters = [
        {**row, "strong": row["quarters_ago"] == 0, "closing_day": row["closing_day"] or "no runs"}
        for row in labelled_quarters(figures)
    ]
    caption = "Open findings at the last run of each quarter"
    yield Chart("trend", caption, charts.trend(labelled_quarters(figures)))
    yield Table("Trend", columns, quarters)
    if any(row["closing_backdated"] for row in quarters):
        yield Paragraph("* Backdated: reconstructed later from the code as it stood then.", "note")
    runs = figures.quarter_runs
    if len({run["as_of"] for run in runs}) > 2:
        hollow = " (hollow points are backdated)" * any(run["backdated"] for run in runs)
        yield Chart("runs", f"Open findings, run by run{hollow}", charts.by_run(runs))


def account(figures: Figures) -> Iterator[ReportPart]:
    now = figures.now
    yield Paragraph(
        "Every change between the start and the end is on one line below. Changes in what is "
        "audited are shown apart, because they are neither progress nor a setback."
    )
    if not figures.is_first and not figures.before:
        yield Paragraph(
            f"{figures.quarter.shifted(-1)} had no runs, so these lines cover everything since "
            f"{long_day(now['opening_day'])}.",
            "notice",
        )
    steps = [
        (label.replace(" ", "|"), sign * now[key], key != "waived")
        for key, label, sign in _IN_THE_CODE
    ]
    if figures.is_first:
        steps.insert(0, ("Found by the|first run", now["first_run"], False))
    steps.append(("Changes in|the audit", now["scope_change"] - now["first_run"], False))
    svg = charts.bridge(now["open_at_start"], steps, now["open_at_end"])
    yield Chart("movement", "From the start of the quarter to its end", svg)
    yield _account_table(figures)
    if gone := now["fixed_while_waived"]:
        yield Paragraph(
            f"{counted(gone, 'waived finding')} {verb(gone, 'was', 'were')} also fixed. That is on "
            "no line above, because a waived finding is not counted as open.",
            "note",
        )


def _account_table(figures: Figures) -> Table:
    accounts = {row["name"]: row for row in figures.by("severity")} | {"all": figures.now}

    def balance(key: str, label: str) -> Row:
        return {"line": label, "strong": True} | {s: row[key] for s, row in accounts.items()}

    def changes(group: str, lines: tuple[tuple[str, str, int], ...]) -> Iterator[Row]:
        for index, (key, label, sign) in enumerate(lines):
            head = {"line": label, "group": None if index else group}
            values = {s: sign * row[key] for s, row in accounts.items()}
            yield {**head, **values, "styles": dict.fromkeys(accounts, "signed")}

    in_the_audit = _IN_THE_AUDIT if figures.is_first else _IN_THE_AUDIT[1:]
    rows = [
        balance("open_at_start", "Open at start"),
        *changes("Changes in the code and its waivers", _IN_THE_CODE),
        *changes("Changes in what is audited and how it is rated", in_the_audit),
        balance("open_at_end", "Open at end"),
    ]
    columns = [Column("line", "Findings", "text"), *(Column(s, s.capitalize()) for s in accounts)]
    return Table("Movement", columns, rows)


def time_to_fix(figures: Figures) -> Iterator[ReportPart]:
    if not figures.now["fixed"]:
        yield Paragraph("No open finding was fixed this quarter, so there is no time to report.")
        return
    yield Paragraph(
        "Days from the run that found a finding to the run that saw it gone. This is only as exact "
        "as runs are frequent, and leaves out any time before the audit began."
    )
    columns = [
        Column("name", "Severity", "severity"),
        Column("fixed", "Fixed"),
        Column("median_days_to_fix", "Median days"),
        Column("longest_days_to_fix", "Longest"),
    ]
    total = {**figures.now, "name": "All", "styles": {"name": "text"}}
    yield Table("Time to fix", columns, figures.by("severity"), total=total)


def comparison(figures: Figures) -> Iterator[ReportPart]:
    now, before = figures.now, figures.before
    if before is None:
        earlier = figures.quarter.shifted(-1)
        yield Paragraph(f"{earlier} had no runs, so there is nothing to compare with.")
        return
    if now["scope_change"] or now["repos"] != before["repos"]:
        yield Paragraph("What is audited changed, so the two quarters are not like for like.")
    if before["backdated_runs"]:
        yield Paragraph(f"{before['quarter']} rests on backdated runs.", "note")
    if before["is_baseline"]:
        before = {**before, **dict.fromkeys(key for key, _, _ in _IN_THE_CODE)}
        yield Paragraph(
            f"{before['quarter']} had only the first run, which saw no changes.", "note"
        )
    columns = [
        Column("measure", "Measure", "text"),
        Column("before", before["quarter"]),
        Column("now", now["quarter"]),
        Column("change", "Change", "signed"),
        Column("verdict", "Direction", "text"),
    ]
    rows = [_compared(now, before, *measure) for measure in _MEASURES]
    yield Table("Quarter before", columns, rows)


def _compared(now: Row, before: Row, key: str, label: str, more_is_better: bool | None) -> Row:
    change = None if None in (now[key], before[key]) else now[key] - before[key]
    verdict = ""
    if change and round(change, 3) and more_is_better is not None:
        verdict = "better" if (change > 0) == more_is_better else "worse"
    shares = {"before": "percent", "now": "percent", "change": "points"}
    return {
        "measure": label,
        "before": before[key],
        "now": now[key],
        "change": change,
        "verdict": verdict,
        "styles": shares if key == "adoption" else {},
    }
