"""index.html: figures and coverage as markup, findings as data that its script shows."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import fields
from datetime import date
from operator import attrgetter
from typing import Any

from markupsafe import Markup

from pipeline.report.escaping import printable, script_json
from pipeline.report.grouping import group_findings
from pipeline.report.headline import headline
from pipeline.report.links import NO_OWNER, files_url, forge_url
from pipeline.report.records import Audit, Caller, Finding, ImpactRecord, Incident
from pipeline.report.rules import rule_summaries
from pipeline.report.templating import TEMPLATES, render
from pipeline.report.wording import fix_command, why_no_command

_STYLES = ("page.css", "tables.css", "findings.css", "print.css")
_SCRIPTS = (
    *("data.js", "elements.js", "shifts.js", "detail.js", "rows.js", "address.js", "list.js"),
    *("repositories.js", "navigation.js", "keyboard.js", "printing.js"),
)
# Of each finding's callers and environments. findings.json has them all.
_RELATED_KEPT = 25
_ROWS_SHOWN = 200
_NOT_SHOWN = ("argument", "collection_owners", "expression", "position")


def index_html(audit: Audit) -> str:
    style, script = _joined(_STYLES), _joined(_SCRIPTS)
    groups = group_findings(found for found in audit.findings if found.counts)
    figures = headline(audit)
    return render(
        "page/index.html.j2",
        audit=audit,
        figures=figures,
        gaps=figures.unseen,
        first=groups[0] if groups else None,
        total_score=audit.repo_risks[0].total_score if audit.repo_risks else 0,
        no_owner=NO_OWNER,
        places=_RELATED_KEPT,
        limit=_ROWS_SHOWN,
        style=Markup(style),
        style_hash=_digest(style),
        script=Markup(script),
        script_hash=_digest(script),
        data=Markup(script_json(json.dumps(_data(audit), separators=(",", ":")))),
    )


def _joined(names: Iterable[str]) -> str:
    return "\n".join((TEMPLATES / "page" / name).read_text(encoding="utf-8") for name in names)


def _digest(source: str) -> str:
    """Return the digest by which the content security policy admits a script or a style."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _data(audit: Audit) -> dict[str, Any]:
    findings = sorted(audit.findings, key=attrgetter("position"))
    impacts = [audit.impacts_of(found) for found in findings]
    callers = [audit.callers.get(found.fingerprint, ()) for found in findings]
    repetitions = {found[0].repetition_id: found for found in impacts if found}
    return {
        "report": f"{audit.run.run_id} {audit.run.started_at}",
        "first_run": audit.run.previous_as_of is None,
        "rules": rule_summaries(),
        "repos": [
            [printable(name), forge_url(repo), files_url(repo), repo.status == "failed"]
            for name, repo in audit.repos.items()
        ],
        "findings": _table(Finding, findings)
        | {
            "code": _column(found.code for found in findings),
            "owners": _column(tuple(found.owners) for found in findings),
            "editors": _column(tuple(found.editors) for found in findings),
            "via": _column(tuple(audit.way_back(found)) for found in findings),
            "why_no_command": _column(map(why_no_command, findings)),
            "fix_command": _column(fix_command(found) for found in findings),
            "impact_count": _column(map(len, impacts)),
            "caller_count": _column(map(len, callers)),
        },
        "impacts": _table(ImpactRecord, _first_few(repetitions.values())),
        "callers": _table(Caller, _first_few(callers)),
        "incidents": _table(Incident, audit.incidents),
    }


def _first_few(lists: Iterable[Sequence[object]]) -> list[object]:
    return [item for items in lists for item in items[:_RELATED_KEPT]]


def _table(record: type[Any], rows: Sequence[object]) -> dict[str, Any]:
    names = (field.name for field in fields(record) if field.name not in _NOT_SHOWN)
    return {name: _column(map(attrgetter(name), rows)) for name in names}


def _column(values: Iterable[Hashable]) -> list[list[Any]]:
    """Return the distinct values, then each row's index into them: most columns repeat a great
    deal.
    """
    distinct: dict[Hashable, int] = {}
    indexes = [distinct.setdefault(value, len(distinct)) for value in values]
    return [[_shown(value) for value in distinct], indexes]


def _shown(value: object) -> object:
    if isinstance(value, str):
        return printable(value, keep_lines=True)
    if isinstance(value, tuple):
        return [_shown(item) for item in value]
    return f"{value:%Y-%m-%d}" if isinstance(value, date) else value
