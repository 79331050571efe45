"""Words for what the board is asked to decide. sql/reporting/decisions.sql says what that is."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from pipeline.report.quarterly.document import Column, Paragraph, ReportPart, Requests, Table
from pipeline.report.quarterly.figures import Figures, Row
from pipeline.report.quarterly.wording import long_day, owner_name, remedy, short_name, verb
from pipeline.report.records import editors_of
from pipeline.report.wording import counted, listing, share

_LABELS = {
    "owners": "Name an owner",
    "merge": "Merge the fix",
    "confirm": "Check and merge the fix",
    "schedule": "Schedule a change by hand",
    "lapsing waivers": "Renew or end the waiver",
    "endless waivers": "Give the waiver an end",
}
# For each blind spot, what is counted, what is wrong with it, and what closes it.
_BLIND_SPOTS = {
    "unread repositories": ("repository", "could not be read", "Restore the audit's access."),
    "unread files": ("file", "could not be read", "Have them mended or removed."),
    "unfollowed calls": (
        "module call",
        "could not be followed",
        "Let the audit download the modules that they call, or give it copies.",
    ),
}
_COLUMNS = (
    Column("decision", "Decision", "text", printed=False),
    Column("severity", "Severity", "text", printed=False),
    Column("score", "Score", printed=False),
    Column("repo", "Repository", "name", printed=False),
    Column("owner", "Owner", "name", printed=False),
    Column("address", "Address", "code", printed=False),
    Column("path", "File", "code", printed=False),
    Column("line", "Line", printed=False),
    Column("waiver_expires", "Waived until", "day", printed=False),
    Column("fingerprint", "Fingerprint", "code", printed=False),
)


def decisions(figures: Figures) -> Iterator[ReportPart]:
    asked = {row["kind"]: row for row in figures.decisions}
    if not asked:
        yield Paragraph("No decision is asked of the board.", "notice")
        return
    yield Requests(list(_requests(asked)), "Decisions asked of the board")
    if rows := [{**row, "decision": _LABELS[row["kind"]]} for row in figures.decision_findings]:
        yield Paragraph("The workbook's sheet “Decisions” lists these findings.", "note")
        yield Table("Decisions", _COLUMNS, rows)


def _requests(asked: Mapping[str, Row]) -> Iterator[tuple[str, str]]:
    if row := asked.get("owners"):
        yield f"Name {verb(row['number'], 'an owner', 'owners')} for {_findings(row)}.", _at(row)
    if "merge" in asked or "confirm" in asked:
        yield _fixes(asked.get("merge"), asked.get("confirm"))
    if row := asked.get("schedule"):
        serious = counted(row["number"], "critical or high finding")
        yield f"Schedule work on {serious} with no ready fix.", _at(row, by_severity=False)
    if "lapsing waivers" in asked or "endless waivers" in asked:
        yield _waivers(asked.get("lapsing waivers"), asked.get("endless waivers"))
    for kind, (noun, fault, step) in _BLIND_SPOTS.items():
        if row := asked.get(kind):
            which = _repos(row) if noun == "repository" else f"In {_repos(row)}"
            yield (
                f"Close a blind spot: {counted(row['number'], noun)} {fault}.",
                f"{which}. {step}",
            )


def _fixes(ready: Row | None, conditional: Row | None) -> tuple[str, str]:
    check = "once an engineer has checked one condition"
    if ready is None:
        assert conditional
        fixes = verb(conditional["number"], "fix", "fixes")
        return f"Merge the {fixes} for {_findings(conditional)}, {check}.", _at(conditional)
    reasons = f"{_at(ready)} Each is written, and predicted to change nothing that is running."
    if conditional:
        reasons += f" Another {conditional['number']:,} can follow {check}."
    fixes = verb(ready["number"], "fix", "fixes")
    return f"Merge the ready {fixes} for {_findings(ready)}.", reasons


def _waivers(lapsing: Row | None, endless: Row | None) -> tuple[str, str]:
    reasons = ["A waiver accepts a known risk."]
    if lapsing:
        first = verb(lapsing["number"], "on", "the first on")
        reasons.append(
            f"In {_repos(lapsing)}, {lapsing['number']:,} will lapse by the end of next quarter, "
            f"{first} {long_day(lapsing['due'])}."
        )
    if endless:
        have = verb(endless["number"], "has", "have")
        reasons.append(f"In {_repos(endless)}, {endless['number']:,} {have} no end date.")
    number = sum(row["number"] for row in (lapsing, endless) if row)
    waivers = verb(number, "waiver", "waivers")
    return f"Renew or end the {waivers} on {counted(number, 'finding')}.", " ".join(reasons)


def _findings(row: Row) -> str:
    return counted(row["number"], "finding")


def _at(row: Row, *, by_severity: bool = True) -> str:
    """Return what is at stake in a decision, and where."""
    text = f"That is {share(row['risk_share'])} of the risk, in {_repos(row)}"
    if by_severity and row["serious"]:
        text += f"; {row['serious']:,} {verb(row['serious'], 'is', 'are')} critical or high"
    return f"{text}."


def _repos(row: Row) -> str:
    first, *others = map(short_name, row["repos"])
    if len(others) > 1:
        others = [counted(len(others), "other repository")]
    return listing([first, *others])


def action(risk: Row) -> str:
    """Return what should happen next about a top risk, and who should do it."""
    if risk["stale"]:
        task = "make its code readable again, so that it can be checked"
    elif risk["fix_status"] == "available":
        task = "merge the ready fix"
        if risk["ready"] < risk["findings"]:
            task += f", which covers {risk['ready']:,} of its {risk['findings']:,} findings"
    elif risk["fix_status"] == "needs flag":
        task = "check the condition on which a fix is offered, and merge it"
    else:
        task = remedy(risk["rule"])
    who = f"Ask {owner_name(risk['owner'])}" if risk["owner"] else "Name an owner,"
    text = f"{who} to {task}."
    if risk["collection"] and risk["fix_status"] != "available":
        editors = editors_of(risk["owner"], risk["collection_owners"])
        editor = owner_name(editors[0]) if editors else "whoever edits the list"
        text += f" Until then, {editor} should check each edit's plan."
    return text
