"""findings.csv and findings.json. Their fields are a promise: see docs/reports.md."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import date
from functools import lru_cache
from operator import attrgetter
from typing import Any

from pipeline.report.escaping import spreadsheet_text
from pipeline.report.headline import headline
from pipeline.report.links import commit_url, line_url
from pipeline.report.records import Audit, Finding, ImpactRecord, editors_of
from pipeline.report.wording import fix_command

JSON_FORMAT = 1
SCORE_PARTS = ("severity", "damage", "data", "chain", "production", "history")
CSV_COLUMNS = (
    *("rank", "fingerprint", "rule", "severity", "confidence", "score", "status", "stale"),
    *("repo", "path", "line", "address", "owner", "first_seen", "message", "advice", "expression"),
    *("collection", "collection_repo", "collection_path", "collection_line", "head_fingerprint"),
    *("fix_status", "waiver_reason", "waiver_expires"),
)
_RUN = ("run_id", "as_of", "previous_as_of", "history_since", "tool_version")
_FINDING = (
    *("rank", "fingerprint", "rule", "severity", "confidence", "score", "status", "stale"),
    *("repo", "module_dir", "path", "line", "address", "message", "advice", "expression"),
    *("first_seen", "low_priority", "head_fingerprint"),
)
_REPO = (
    *("repo", "status", "error", "commit_sha", "web_url"),
    *("files", "files_failed", "resources", "repetitions", "unresolved"),
    *("calls", "calls_unfollowed", "calls_partly_followed"),
)
_IMPACT = (
    *("root_repo", "root", "environment", "status", "unknown_reason", "collection", "elements"),
    *("removed_element", "updated", "replaced", "destroyed", "undetermined"),
    *("keyed_updated", "keyed_replaced", "keyed_destroyed", "append_shifts"),
    *("parallel_collections", "from_state"),
)
_INCIDENT = (
    *("repo", "commit_sha", "kind", "module_dir", "path", "address"),
    *("instances_affected", "message", "advice"),
)
_PLACE = ("repo", "path", "line")


def findings_csv(audit: Audit) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow([*CSV_COLUMNS, "url"])
    values = attrgetter(*CSV_COLUMNS)
    # Most cells repeat. Typed, because 1 and True are equal.
    cell = lru_cache(maxsize=None, typed=True)(_cell)
    for found in audit.findings:
        cells = map(cell, values(found))
        writer.writerow([*cells, line_url(audit.repos.get(found.repo), found.path, found.line)])
    return out.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return spreadsheet_text(value) if isinstance(value, str) else value


def findings_json(audit: Audit) -> str:
    incidents = [
        _pick(incident, _INCIDENT)
        | {
            "committed_at": f"{incident.committed_at:%Y-%m-%dT%H:%M:%SZ}",
            "url": commit_url(audit.repos.get(incident.repo), incident.commit_sha),
        }
        for incident in audit.incidents
    ]
    return json_document(
        {
            "format_version": JSON_FORMAT,
            "run": _pick(audit.run, _RUN),
            "summary": asdict(headline(audit)),
            "repos": [_pick(repo, _REPO) for repo in audit.repos.values()],
            "unread_files": [_pick(file, (*_PLACE, "error")) for file in audit.unread_files],
            "findings": [_finding(audit, found) for found in audit.findings],
            "incidents": incidents,
        }
    )


def json_document(members: Mapping[str, Any]) -> str:
    """Return JSON with one record a line, which diffs and greps well and is quick to write."""
    encode = json.JSONEncoder(default=date.isoformat, check_circular=False).encode

    def member(value: Any) -> str:
        if isinstance(value, list) and value:
            return "[\n    " + ",\n    ".join(map(encode, value)) + "\n  ]"
        return encode(value)

    lines = (f"  {encode(name)}: {member(value)}" for name, value in members.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _finding(audit: Audit, found: Finding) -> dict[str, Any]:
    collection = {
        "name": found.collection,
        "repo": found.collection_repo,
        "path": found.collection_path,
        "line": found.collection_line,
        "via": audit.way_back(found),
        "owners": editors_of(None, found.collection_owners),
    }
    waiver = {
        "source": found.waiver_source,
        "reason": found.waiver_reason,
        "expires": found.waiver_expires,
    }
    fix = {
        "status": found.fix_status,
        "note": found.fix_note,
        "command": fix_command(found),
        "reason": found.fix_reason,
    }
    callers = audit.callers.get(found.fingerprint, ())
    return _pick(found, _FINDING) | {
        "url": line_url(audit.repos.get(found.repo), found.path, found.line),
        "owners": found.owners,
        "score_parts": {part: getattr(found, f"score_{part}") for part in SCORE_PARTS},
        "score_weight": found.score_weight,
        "collection": collection if found.collection else None,
        "waiver": waiver if found.waiver_source else None,
        "fix": fix if found.fix_status else None,
        "callers": [_pick(caller, (*_PLACE, "address")) for caller in callers],
        "impacts": [_impact(impact) for impact in audit.impacts_of(found)],
    }


def _impact(impact: ImpactRecord) -> dict[str, Any]:
    return _pick(impact, _IMPACT) | {"shifts": json.loads(impact.shifts or "[]")}


def _pick(record: object, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}
