"""Queries the published tables, once, for every report."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import duckdb

from pipeline.errors import UserError
from pipeline.report import records
from pipeline.report.models import build_report_models
from pipeline.report.records import Audit
from pipeline.warehouse.database import Database, execute, identifier
from pipeline.warehouse.reader import open_warehouse

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Record = TypeVar("Record", bound="DataclassInstance")

# A run that failed after publishing told nobody, so what it saw is news with the latest run.
_LATEST = """
    WITH latest AS (SELECT * FROM runs WHERE NOT backdated ORDER BY run_id DESC LIMIT 1),
    untold AS (
        SELECT runs.run_id FROM runs JOIN latest
            ON runs.compared_run_id IS NOT DISTINCT FROM latest.compared_run_id
    )
"""
_RUN = """
    (SELECT latest.*, earlier.as_of AS previous_as_of, earlier.started_at AS previous_started_at
    FROM latest LEFT JOIN runs AS earlier ON latest.compared_run_id = earlier.run_id)
"""
_REPOS = """
    repos
    JOIN (
        SELECT * EXCLUDE (status, error), (
            SELECT count(DISTINCT commit_sha) FROM history_gaps WHERE repo = coverage.repo
        ) AS history_gaps
        FROM coverage
    ) USING (repo)
    LEFT JOIN (
        SELECT held.repo, earlier.status AS previous_status
        FROM latest
        JOIN run_repos AS held ON latest.run_id = held.run_id
        JOIN run_repos AS earlier
            ON latest.compared_run_id = earlier.run_id AND held.repo_key = earlier.repo_key
    ) USING (repo)
    LEFT JOIN (SELECT repo, commits FROM reported_repos) USING (repo)
    ORDER BY repo
"""
_FINDINGS = """
    grouped_findings LEFT JOIN (
        SELECT repetition_id, expression, if(construct = 'count', 'count', 'for_each') AS argument
        FROM repetitions
    ) USING (repetition_id, expression)
    ORDER BY rank
"""
_EARLIER_OWNERS = """
    finding_versions SEMI JOIN (
        SELECT version_id FROM run_finding_versions AS seen
        JOIN latest ON seen.run_id = latest.compared_run_id
    ) USING (version_id)
"""
_INCIDENTS = """
    (SELECT *, EXISTS (
        SELECT 1 FROM incident_history AS seen JOIN untold USING (run_id)
        WHERE (seen.repo, seen.commit_sha, seen.kind, seen.module_dir, seen.address)
            = (found.repo, found.commit_sha, found.kind, found.module_dir, found.address)
    ) AS is_new FROM incidents AS found)
    ORDER BY committed_at DESC, repo, commit_sha, module_dir, address, kind
"""
_UNREAD = "files WHERE status = 'failed' ORDER BY repo, path"
_EVENTS = "finding_events SEMI JOIN untold USING (run_id) ORDER BY repo, path, line, fingerprint"
_COLLECTIONS = """
    collections SEMI JOIN findings
        ON collections.repetition_id = findings.repetition_id AND name = findings.collection
    ORDER BY preference
"""
_IMPACTS = """
    impacts SEMI JOIN findings USING (repetition_id)
    ORDER BY
        preference, replaced - keyed_replaced DESC NULLS LAST, updated + destroyed DESC NULLS LAST,
        root_repo, root, environment, collection
"""
_SYMLINKS = "SELECT repo, path, target FROM symlinks"
_UNFOLLOWED = """
    (SELECT *, package AS subject FROM unfollowed_calls)
    ORDER BY count(*) OVER (PARTITION BY package, reason) DESC, package, reason, repo, path, line
"""
_UNRESOLVED = """
    (SELECT *, unresolved_reason AS reason,
        if(construct = 'count', 'count', 'for_each') || ' = ' || expression AS subject
    FROM repetitions WHERE pattern = 'unresolved')
    ORDER BY repo, path, line, repetition_id
"""
_UNEXAMINED = """
    (SELECT *, NULL AS path, NULL AS line, NULL AS address, commit_sha AS subject FROM history_gaps)
    ORDER BY repo, committed_at DESC, commit_sha, reason
"""
_CALLERS = "finding_callers ORDER BY repo, path, line"


def read_audit(path: Path) -> Audit:
    """Return what the reports show. Asking again for the same published file costs nothing."""
    stat = path.stat() if path.is_file() else None
    return _read(path, stat and (stat.st_dev, stat.st_ino, stat.st_mtime_ns, stat.st_size))


@lru_cache(maxsize=1)
def _read(path: Path, _version: object) -> Audit:
    with open_warehouse(path) as database:
        try:
            return _audit(database, path)
        except (duckdb.CatalogException, duckdb.BinderException) as error:
            reason = str(error).partition("\n")[0]
            raise UserError(
                f"{path} is not from this version of tfaudit; `tfaudit run` renews it ({reason})"
            ) from None


def _audit(database: Database, path: Path) -> Audit:
    def select(record: type[Record], source: str) -> list[Record]:
        columns = ", ".join(identifier(field.name) for field in fields(record))
        rows = execute(database, f"{_LATEST} SELECT {columns} FROM {source}")
        return [record(*row) for row in rows]

    build_report_models(database, ("repo_risks", "decisions"), "reporting/latest")
    runs = select(records.Run, _RUN)
    if not runs:
        raise UserError(f"{path} holds only backdated runs; `tfaudit run` adds the present")
    return Audit(
        run=runs[0],
        repos={repo.repo: repo for repo in select(records.Repo, _REPOS)},
        unread_files=select(records.UnreadFile, _UNREAD),
        findings=select(records.Finding, _FINDINGS),
        incidents=select(records.Incident, _INCIDENTS),
        events=select(records.Event, _EVENTS),
        collections=_by("repetition_id", select(records.Collection, _COLLECTIONS)),
        impacts=_by("repetition_id", select(records.ImpactRecord, _IMPACTS)),
        callers=_by("fingerprint", select(records.Caller, _CALLERS)),
        repo_risks=select(records.RepoRisk, "repo_risks"),
        decisions={each.kind: each for each in select(records.PendingDecision, "decisions")},
        unfollowed=select(records.CoverageGap, _UNFOLLOWED),
        unresolved=select(records.CoverageGap, _UNRESOLVED),
        unexamined=select(records.CoverageGap, _UNEXAMINED),
        states=select(records.StateRecord, "states"),
        earlier_owners={e.fingerprint: e for e in select(records.EarlierOwners, _EARLIER_OWNERS)},
        symlinks={(repo, link): target for repo, link, target in execute(database, _SYMLINKS)},
    )


def _by(key: str, rows: Iterable[Record]) -> dict[Any, list[Record]]:
    indexed = defaultdict(list)
    for row in rows:
        indexed[getattr(row, key)].append(row)
    return dict(indexed)
