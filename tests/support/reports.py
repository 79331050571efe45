"""Builds what the reports are rendered from, without a run. The shared models are the real ones."""

from contextlib import closing
from dataclasses import fields, replace
from datetime import date, datetime, time

import polars as pl

from pipeline.report import records
from pipeline.report.models import build_report_models
from pipeline.warehouse.database import connect, execute
from pipeline.warehouse.loading import load_frame

SHA = "0123456789abcdef0123456789abcdef01234567"
HOSTILE = (
    "=1+1 </script><img src=x onerror=\"document.title='run'\"> <!-- [a](https://example.com) "
    "| `tick` **bold** @example/all {0} \x1b[31m\u202e\n# heading"
)
_INPUTS = """
    CREATE TABLE runs AS SELECT 2 AS run_id, DATE '2026-03-02' AS as_of, false AS backdated;
    CREATE TABLE run_repos (
        run_id INT DEFAULT 2, repo TEXT, status TEXT, files_failed INT, calls_unfollowed INT,
        calls_partly_followed INT
    );
    CREATE TABLE findings (
        rank INT, fingerprint TEXT, repo TEXT, severity TEXT, score DOUBLE, status TEXT, stale BOOL,
        owner TEXT, collection TEXT, collection_repo TEXT, collection_path TEXT,
        collection_line INT, head_fingerprint TEXT, fix_status TEXT, waiver_expires DATE
    )
"""


def _record(kind, /, **values):
    """A field that is not given is null."""
    return kind(**dict.fromkeys(field.name for field in fields(kind)) | values)


def repo(name="example/network", **changes):
    values = {"status": "ok", "previous_status": "ok", "commit_sha": SHA, "forge": "github"}
    values |= {"files": 4, "files_failed": 0, "resources": 9, "repetitions": 5, "unresolved": 0}
    values |= {"calls": 0, "calls_unfollowed": 0, "calls_partly_followed": 0}
    values |= {"repo": name, "history_gaps": 0, "web_url": f"https://github.example/{name}"}
    return _record(records.Repo, **values | changes)


def failed_repo(name, **changes):
    nothing = dict.fromkeys(("files", "resources", "repetitions"), 0)
    values = {"status": "failed", "error": "the clone timed out", "commit_sha": None}
    return repo(name, **nothing | values | changes)


def finding(rank, address="aws_subnet.public", **changes):
    """Its fingerprint is f1 for rank 1, and its repetition r1."""
    values = {"rank": rank, "fingerprint": f"f{rank}", "repetition_id": f"r{rank}"}
    values |= {"rule": "index-drift", "severity": "high", "confidence": "high", "status": "open"}
    values |= {"repo": "example/network", "module_dir": "vpc", "path": "vpc/main.tf", "line": 7}
    values |= {"address": address, "expression": "length(var.zones)", "stale": False}
    values |= {"message": "Instances shift.", "advice": "Use for_each.", "low_priority": False}
    values |= {f"score_{part}": 0.0 for part in ("data", "chain", "production", "history")}
    values |= {"score_severity": 55.0, "score_damage": 12.5, "score_weight": 1.0, "score": 67.5}
    return _record(records.Finding, **values | {"first_seen": date(2026, 1, 5)} | changes)


def behind(name, line=3, path="vpc/prod.tfvars", repo="example/network"):
    """The fields that give a finding its collection."""
    place = {"collection_repo": repo, "collection_path": path, "collection_line": line}
    return {"collection": name, **place}


def impact(repetition_id="r1", **changes):
    values = {"root_repo": "example/network", "root": "vpc", "environment": "prod"}
    return _record(records.ImpactRecord, **values | {"repetition_id": repetition_id} | changes)


def incident(**changes):
    values = {"repo": "example/network", "module_dir": "vpc", "path": "vpc/main.tf"}
    values |= {"address": "aws_subnet.public", "kind": "index_shift", "is_new": False}
    values |= {"commit_sha": SHA, "committed_at": datetime(2026, 2, 3, 4, 5, 6)}
    return _record(records.Incident, **values | {"message": "Removed a zone."} | changes)


def event(kind, address, open_change, **changes):
    values = {"event": kind, "address": address, "fingerprint": address, "open_change": open_change}
    values |= {"rule": "index-drift", "severity": "high", "repo": "example/network"}
    return _record(records.Event, **values | {"path": "vpc/main.tf", "line": 7} | changes)


def audit_of(*findings, repos=None, previous=date(2026, 3, 1), since=date(2025, 3, 2), **tables):
    before = previous and datetime.combine(previous, time(1, 30))
    run = records.Run(
        2, date(2026, 3, 2), datetime(2026, 3, 2, 3), "1.2.3", since, previous, before
    )
    empty = {"unread_files": [], "incidents": [], "events": []}
    empty |= {"collections": {}, "impacts": {}, "callers": {}}
    by_name = {each.repo: each for each in repos or [repo()]}
    return records.Audit(run=run, repos=by_name, **_modelled(findings, by_name) | empty | tables)


def _modelled(findings, repos):
    """The fields of an audit that sql/reporting works out."""
    with closing(connect()) as database:
        execute(database, _INPUTS)
        for table, rows in (("findings", findings), ("run_repos", repos.values())):
            names = [
                name for name, *_ in execute(database, f"DESCRIBE {table}") if name != "run_id"
            ]
            frame = pl.DataFrame({name: [getattr(row, name) for row in rows] for name in names})
            load_frame(database, table, frame)
        build_report_models(database, ("repo_risks", "decisions"), "reporting/latest")

        def select(kind, table):
            names = ", ".join(field.name for field in fields(kind))
            return [kind(*row) for row in execute(database, f"SELECT {names} FROM {table}")]

        query = "SELECT fingerprint, {group_rank: group_rank, position: position, follows: follows}"
        places = dict(execute(database, f"{query} FROM grouped_findings"))
        return {
            "findings": [replace(found, **places[found.fingerprint]) for found in findings],
            "repo_risks": select(records.RepoRisk, "repo_risks"),
            "decisions": {d.kind: d for d in select(records.PendingDecision, "decisions")},
        }


def hostile_audit():
    """Markup, a formula and terminal controls in every text that a repository can supply."""
    text = HOSTILE
    found = finding(
        1,
        text,
        **behind(text, path=text, repo=text),
        **dict.fromkeys(("repo", "module_dir", "path", "message", "advice", "expression"), text),
        **dict.fromkeys(("owner", "fix_note", "waiver_reason"), text),
        collection_owners=[f"{text} too"],
        fix_status="available",
        waiver_source="inline",
    )
    named = dict.fromkeys(("repo", "path", "address"), text)
    waiver = {"status": "waived", "waiver_source": "config", "waiver_reason": text}
    return audit_of(
        found,
        finding(2, **named, head_fingerprint="f1"),
        finding(3, **named, **waiver),
        repos=[
            repo(text, web_url="https://github.example/a", files_failed=1),
            failed_repo(f"{text}2", error=text, web_url="javascript:alert(1)"),
        ],
        unread_files=[records.UnreadFile(text, text, 1, text)],
        unfollowed=[records.CoverageGap(text, text, 1, text, text, text)],
        unresolved=[records.CoverageGap(text, text, 1, text, text, text)],
        incidents=[incident(**named, module_dir=text, message=text, advice=text, is_new=True)],
        events=[event("opened", text, 1, repo=text, path=text, owner=text)],
        collections={"r1": [records.Collection("r1", text, text, text, 3, text)]},
        callers={"f1": [records.Caller("f1", text, text, 1, text)]},
        impacts={"r1": [impact(root=text, status="unknown", unknown_reason=text)]},
    )
