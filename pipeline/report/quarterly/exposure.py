"""The sections on where the risk lies: owners, repositories, patterns, incidents and top risks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pipeline.report.quarterly import charts
from pipeline.report.quarterly.decisions import action
from pipeline.report.quarterly.document import (
    Chart,
    Column,
    Paragraph,
    ReportPart,
    Risk,
    Risks,
    Table,
    clipped,
    shown,
)
from pipeline.report.quarterly.figures import Figures, Row
from pipeline.report.quarterly.summary import incident_news
from pipeline.report.quarterly.wording import (
    INCIDENTS,
    PATTERNS,
    consequence,
    owner_name,
    rule_label,
    short_name,
    thing,
    verb,
)
from pipeline.report.wording import counted, place

_ACCOUNT = (
    Column("open_at_start", "At start"),
    Column("came", "New or back"),
    Column("fixed", "Fixed"),
    Column("waived", "Waived"),
    Column("other_change", "Other", "signed"),
    Column("open_at_end", "At end"),
    Column("serious", "Critical or high"),
    Column("risk_share", "Share of risk", "percent"),
    Column("risk_score", "Risk score", printed=False),
    Column("median_days_to_fix", "Median days to fix", printed=False),
)


def owners(figures: Figures) -> Iterator[ReportPart]:
    yield Paragraph(
        "Open findings, highest risk first. “New or back” is opened, reopened and waivers lapsed. "
        "“Other” is changes in what is audited and, for owners, findings that changed hands."
    )
    if rows := [
        {**row, "name": owner_name(row["name"]), "owners": row["name"]}
        for row in figures.by("owner")
    ]:
        joint = Column("owners", "All owners", "name", printed=False)
        yield replace(_accounts(figures, "Owners", "Owner", rows, joint), limit=10)
    rows = [{**row, "name": _repository(row)} for row in figures.by("repo")]
    commit = Column("commit_sha", "Commit audited", "code", printed=False)
    yield _accounts(figures, "Repositories", "Repository", rows, commit)
    if rows := [
        {**row, "name": rule_label(row["name"]), "rule": row["name"]} for row in figures.by("rule")
    ]:
        rule = Column("rule", "Rule", "code", printed=False)
        yield _accounts(figures, "Kinds of finding", "Kind of finding", rows, rule)


def _repository(row: Row) -> str:
    mark = " (dropped)" if row["is_dropped"] else " (not read)" if row["is_unread"] else ""
    return f"{row['name']}{mark}"


def _accounts(
    figures: Figures, name: str, heading: str, rows: Sequence[Row], *more: Column
) -> Table:
    [total] = figures.by("all")
    columns = [Column("name", heading, "name"), *_ACCOUNT, *more]
    return Table(name, columns, rows, limit=20, total={**total, "name": "Total"})


def patterns(figures: Figures) -> Iterator[ReportPart]:
    now = figures.now
    if not now["repetitions"]:
        yield Paragraph("The code that was read does not repeat anything.")
        return
    text = f"The code repeats something in {counted(now['repetitions'], 'place')}, "
    text += "and most ways of doing so are harmless."
    if now["keyable"]:
        text += (
            f" Of the {now['keyable']:,} that {verb(now['keyable'], 'builds', 'build')} things "
            f"from a list, {now['keyed']:,} ({shown(now['adoption'], 'percent')}) "
            f"{verb(now['keyed'], 'tracks', 'track')} them by name, with Terraform's for_each. "
            "That share is for_each adoption, and the aim is to raise it."
        )
    yield Paragraph(text)
    rows = [
        {**row, "label": PATTERNS[row["pattern"]][0], "meaning": PATTERNS[row["pattern"]][1]}
        for row in figures.pattern_mix
    ]
    yield Chart("patterns", "How the code repeats things", charts.pattern_mix(rows))
    columns = [
        Column("label", "Pattern", "text"),
        Column("meaning", "Meaning", "text"),
        Column("with_count", "count"),
        Column("with_for_each", "for_each"),
        Column("with_dynamic", "dynamic"),
        Column("at_end", "All at end"),
        Column("at_start", "All at start"),
        Column("pattern", "Name in the warehouse", "code", printed=False),
    ]
    yield Table("Patterns", columns, rows)


def incidents(figures: Figures) -> Iterator[ReportPart]:
    yield Paragraph(
        "An incident is a place where a change to the code set one of these risks off. The audit "
        "cannot see whether the change was deployed. "
        f"{incident_news(figures.now)}"
    )
    rows = [
        {
            **row,
            "what": INCIDENTS[row["kind"]],
            "commit": row["commit_sha"][:7],
            "when": "earlier" if row["is_earlier"] else "this quarter",
            "group": "From earlier quarters" if row["is_earlier"] and not after_earlier else None,
        }
        for row, after_earlier in zip(
            figures.quarter_incidents,
            [False, *(row["is_earlier"] for row in figures.quarter_incidents)],
            strict=False,
        )
    ]
    columns = [
        Column("day", "Date", "day"),
        Column("when", "Committed", "text", printed=False),
        Column("repo", "Repository", "name"),
        Column("what", "What happened", "text"),
        Column("address", "Where", "code"),
        Column("instances_affected", "Resources affected"),
        Column("commit", "Commit", "day"),
        Column("path", "File", "code", printed=False),
        Column("message", "Detail", "text", printed=False),
    ]
    if rows:
        yield Table("Incidents", columns, rows, limit=10)


def top_risks(figures: Figures) -> Iterator[ReportPart]:
    if not figures.top_risks:
        yield Paragraph("No finding was open at the end of the quarter.")
        return
    yield Paragraph(
        "Ranked by severity, by how much one edit would disturb, and by whether data or production "
        "is at stake. Findings that the same list sets off count as one risk. The small print is "
        "for the owner's engineers."
    )
    yield Risks([_risk(row) for row in figures.top_risks])
    columns = [
        Column("group_rank", "Rank"),
        Column("severity", "Severity", "text"),
        Column("score", "Score"),
        Column("findings", "Findings"),
        Column("repo", "Repository", "name"),
        Column("owner", "Owner", "name"),
        Column("action", "Action", "text"),
        Column("known_since", "Known since", "day"),
        Column("rule", "Rule", "code"),
        Column("path", "File", "code"),
        Column("line", "Line"),
        Column("address", "Address", "code"),
        Column("message", "What will happen", "text"),
        Column("advice", "What to do", "text"),
        Column("fingerprint", "Fingerprint", "code"),
    ]
    rows = [{**row, "action": action(row)} for row in figures.top_risks]
    yield Table("Top risks", [replace(c, printed=False) for c in columns], rows)


def _risk(row: Row) -> Risk:
    facts = [
        rule_label(row["rule"]),
        row["known_since"] and f"known since {shown(row['known_since'])}",
        row["findings"] > 1 and counted(row["findings"], "finding"),
        row["in_production"] and "production",
        row["holds_data"] and "data or a fixed address at stake",
        row["stale"] and "not readable at the last run",
    ]
    return Risk(
        title=thing(row["address"]),
        home=f"{short_name(row['repo'])} · {owner_name(row['owner'])}",
        severity=row["severity"],
        facts=" · ".join(filter(None, facts)),
        consequence=consequence(row["rule"], row["collection"]),
        action=action(row),
        place=f"{row['address']} at {place(row['path'], row['line'])}",
        detail=" ".join(clipped(row[key] or "", 600) for key in ("message", "advice")),
    )
