"""The stages of an audit, for the commands that run one or all of them."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from pipeline.cli.progress import note, progress
from pipeline.config import Config
from pipeline.errors import UserError
from pipeline.ingest.scheduler import Progress, ingest_all
from pipeline.ingest.store import last_ingest
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.warehouse.build import BuildInputs, build_warehouse
from pipeline.warehouse.database import WAREHOUSE_FILE
from pipeline.warehouse.demo_data import release_from_demo
from pipeline.warehouse.history import check_backdating
from pipeline.warehouse.outcome import RunOutcome, read_outcome
from pipeline.warehouse.project import SqlProject, read_project
from pipeline.warehouse.publish import mark_reported, run_lock

_PROBLEMS_SHOWN = 20
_STATES_SHOWN = 5
_STATE_FAULTS = {
    "unreadable": "could not use the state of",
    "ambiguous": "could not tell the state of",
    "no state": "no state for",
    "no root": "no root module for the state",
}
_INGEST_FIRST = "run `tfaudit ingest`"


@dataclass(frozen=True)
class AuditRequest:
    """What to audit, and how.

    `now` is the clock: the demo and the tests set it to record live runs on other days. A run that
    `is_quiet` logs only warnings.
    """

    config: Config
    sources: Sequence[str] = ()
    history: bool = True
    jobs: int | None = None
    as_of: date | None = None
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    accept_unread: bool = False
    is_quiet: bool = False

    @property
    def warehouse(self) -> Path:
        return self.config.data_dir / WAREHOUSE_FILE

    @property
    def history_since(self) -> date | None:
        a_year_before = (self.as_of or self.now.date()) - timedelta(days=365)
        return (self.config.history_since or a_year_before) if self.history else None


def audit(request: AuditRequest, *, reports: bool = True) -> RunOutcome:
    """Ingest, model and, unless the run is backdated, report."""
    project = read_project(request.config)
    folder = request.config.reports
    if folder.exists() and not folder.is_dir():
        raise UserError(f"the reports folder {folder} is a file")
    with run_lock(request.config.data_dir):
        _leave_demo(request)
        if request.as_of:
            if request.as_of > request.now.date():
                raise UserError(f"--as-of {request.as_of} is in the future")
            check_backdating(request.warehouse, request.as_of)
        _ingest(request)
        outcome = _model(request, project)
        if reports and not request.as_of:
            _report(request)
        if not request.as_of:
            _finish(request)
    return outcome


def ingest(request: AuditRequest) -> bool:
    """Ingest, and return whether every repository could be read."""
    with run_lock(request.config.data_dir):
        _leave_demo(request)
        errors = _ingest(request)
    _warn([f"{repo}: {error}" for repo, error in sorted(errors.items())])
    return not errors


def model(request: AuditRequest) -> RunOutcome:
    project = read_project(request.config)
    if not request.config.data_dir.exists():
        raise UserError(f"there is no data directory {request.config.data_dir}; {_INGEST_FIRST}")
    with run_lock(request.config.data_dir):
        outcome = _model(request, project)
        _finish(request)
    return outcome


def _finish(request: AuditRequest) -> None:
    """Record that the run told of its new findings. It comes last, so no failure can follow."""
    sys.stdout.flush()
    mark_reported(request.warehouse)


def _leave_demo(request: AuditRequest) -> None:
    config = request.config
    has_sources = request.sources or config.sources or config.discovery
    if has_sources and release_from_demo(config.data_dir, request.sources):
        note(f"Cleared the demo's history from {config.data_dir}")


def _facts_home(request: AuditRequest) -> Path:
    """Return the folder for this run's facts.

    A backdated run shares the clones, but must not replace the facts of the present.
    """
    data_dir = request.config.data_dir
    if not request.as_of:
        return data_dir
    home = data_dir / "backdated"
    for folder in (home, data_dir / "clones"):
        folder.mkdir(exist_ok=True)
    if not (home / "clones").exists():
        (home / "clones").symlink_to("../clones")
    return home


def _ingest(request: AuditRequest) -> dict[str, str]:
    Catalogue(request.config.provider_schemas)  # A bad schema is no fault of any repository.
    errors: dict[str, str] = {}
    with progress("Reading repositories", is_quiet=request.is_quiet) as tell:

        def on_progress(step: Progress) -> None:
            verb = "failed" if step.error else {"fetch": "opened"}.get(step.stage, "read")
            tell(f"{verb} {step.repo} ({step.done} of {step.total})")
            if step.error:
                errors[step.repo] = step.error

        ingest_all(
            request.config,
            request.sources,
            _facts_home(request),
            jobs=request.jobs,
            history_since=request.history_since,
            as_of=request.as_of,
            progress=on_progress,
        )
    return errors


def _model(request: AuditRequest, project: SqlProject) -> RunOutcome:
    facts = last_ingest(_facts_home(request))
    if facts is None or not all(f.is_file() for files in facts.files.values() for f in files):
        raise UserError(
            f"{request.config.data_dir} holds no whole ingest that this version can read; "
            f"{_INGEST_FIRST}"
        )
    run = BuildInputs(request.config, project, facts, request.now, request.accept_unread)
    with (
        progress("Applying the rules", is_quiet=request.is_quiet),
        build_warehouse(run) as database,
    ):
        outcome = read_outcome(database)
    _warn(outcome.unread_repos)
    _warn(outcome.unread_files)
    _tell_of_states(outcome.states, is_quiet=request.is_quiet)
    if outcome.stale or outcome.withheld:
        note(
            f"warning: findings that depend on what could not be read: {outcome.stale} stale, "
            f"{outcome.withheld} withheld. If a file, module or state is gone for good, run once "
            "with --accept-unread"
        )
    if not facts.as_of and outcome.as_of > (today := request.now.astimezone(UTC).date()):
        note(
            f"warning: the clock says {today}, but the history reaches {outcome.as_of}; "
            "this run is recorded under that later day"
        )
    for waiver in outcome.waiver_warnings:
        note(f"warning: {waiver}")
    if not request.is_quiet:
        note(f"Published {request.warehouse}")
    return outcome


def _warn(problems: Sequence[str]) -> None:
    for problem in problems[:_PROBLEMS_SHOWN]:
        note(f"warning: could not read {problem}")
    if len(problems) > _PROBLEMS_SHOWN:
        note(f"warning: and {len(problems) - _PROBLEMS_SHOWN} more; see the tables repos and files")


def _tell_of_states(states: Sequence[tuple[str, str]], *, is_quiet: bool) -> None:
    """Say how many states were matched, and name the first few of each kind that was not."""
    counts = Counter(status for status, _ in states)
    if states and not is_quiet:
        told = (f"{counts[each]} {each}" for each in ("matched", *_STATE_FAULTS) if counts[each])
        note(f"States: {', '.join(told) or 'none'}; see the table states")
    for fault, words in _STATE_FAULTS.items():
        for text in [text for status, text in states if status == fault][:_STATES_SHOWN]:
            note(f"warning: {words} {text}")


def _report(request: AuditRequest) -> None:
    from pipeline.report import print_summary, write_reports

    with progress("Writing reports", is_quiet=request.is_quiet):
        write_reports(request.warehouse, request.config.reports, request.config.reports_url)
    print_summary(request.warehouse, request.config.reports)
