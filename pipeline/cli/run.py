"""`tfaudit run`, and its first two stages alone: `ingest` and `model`."""

from __future__ import annotations

from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.exits import ExitStatus
from pipeline.cli.options import (
    ConfigFile,
    DataDir,
    FetchModules,
    ModuleMirrors,
    ReportsDir,
    configure,
)
from pipeline.cli.progress import note
from pipeline.errors import UserError

if TYPE_CHECKING:
    from pipeline.warehouse.outcome import RunOutcome


class SeverityOption(StrEnum):
    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"
    INFO = "info"

    def or_worse(self) -> list[str]:
        return [each.value for each in SeverityOption][: list(SeverityOption).index(self) + 1]


def _day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a date such as 2026-01-31") from None
    if day.year < 1970:
        raise typer.BadParameter("git has no dates before 1970")
    return day


Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="SOURCE",
        help="Git URLs, bare repositories or folders. [default: the config's]",
    ),
]
Schemas = Annotated[
    list[Path] | None,
    typer.Option(
        "--provider-schema",
        metavar="FILE",
        exists=True,
        dir_okay=False,
        help="Output of `terraform providers schema -json`. May be repeated.",
    ),
]
States = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        exists=True,
        file_okay=False,
        help="A copy of the state bucket, or a folder with one for each bucket.",
    ),
]
HistorySince = Annotated[
    date | None,
    typer.Option(parser=_day, metavar="DATE", help="Find incidents since. [default: a year ago]"),
]
NoHistory = Annotated[bool, typer.Option("--no-history", help="Read no git history.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Worker processes. [default: one a core]")
]
FailOn = Annotated[
    SeverityOption | None,
    typer.Option(help="Exit with 1 if an unwaived finding is this bad or worse."),
]
OnlyNew = Annotated[
    bool,
    typer.Option("--only-new", help="--fail-on counts only findings that are new or raised to it."),
]
AcceptUnread = Annotated[
    bool,
    typer.Option("--accept-unread", help="Judge stale findings by what can be read now."),
]
Strict = Annotated[bool, typer.Option("--strict", help="Exit with 3 if any file is unreadable.")]
AsOf = Annotated[
    date | None,
    typer.Option(parser=_day, metavar="DATE", help="Add a run for a past day to the history."),
]


def run(
    context: typer.Context,
    sources: Sources = None,
    config_file: ConfigFile = None,
    data_dir: DataDir = None,
    reports: ReportsDir = None,
    schemas: Schemas = None,
    mirrors: ModuleMirrors = None,
    fetch_modules: FetchModules = None,
    states: States = None,
    history_since: HistorySince = None,
    no_history: NoHistory = False,
    jobs: Jobs = None,
    fail_on: FailOn = None,
    only_new: OnlyNew = False,
    strict: Strict = False,
    accept_unread: AcceptUnread = False,
    as_of: AsOf = None,
) -> None:
    """Audit repositories: ingest, model and report."""
    _check_gate(fail_on, only_new)
    config = configure(
        config_file,
        schemas,
        mirrors,
        data_dir=data_dir,
        reports=reports,
        history_since=history_since,
        fetch_modules=fetch_modules,
        states=states,
    )
    from pipeline.cli import stages

    request = stages.AuditRequest(
        config, sources or (), not no_history, jobs, as_of, context.obj, accept_unread
    )
    outcome = stages.audit(request)
    if as_of:
        found = outcome.count(
            [s for s in SeverityOption if s != SeverityOption.INFO], ["new", "open"]
        )
        print(f"Recorded a backdated run for {as_of}. Open findings then: {found}.")
    raise typer.Exit(_status(outcome, fail_on, only_new, strict))


def ingest(
    context: typer.Context,
    sources: Sources = None,
    config_file: ConfigFile = None,
    data_dir: DataDir = None,
    schemas: Schemas = None,
    mirrors: ModuleMirrors = None,
    fetch_modules: FetchModules = None,
    states: States = None,
    history_since: HistorySince = None,
    no_history: NoHistory = False,
    jobs: Jobs = None,
) -> None:
    """Fetch repositories and record their facts."""
    config = configure(
        config_file,
        schemas,
        mirrors,
        data_dir=data_dir,
        history_since=history_since,
        fetch_modules=fetch_modules,
        states=states,
    )
    from pipeline.cli import stages

    request = stages.AuditRequest(config, sources or (), not no_history, jobs, now=context.obj)
    raise typer.Exit(ExitStatus.DONE if stages.ingest(request) else ExitStatus.UNREAD)


def model(
    context: typer.Context,
    config_file: ConfigFile = None,
    data_dir: DataDir = None,
    schemas: Schemas = None,
    fail_on: FailOn = None,
    only_new: OnlyNew = False,
    strict: Strict = False,
    accept_unread: AcceptUnread = False,
) -> None:
    """Apply the rules to the last ingest and publish the warehouse."""
    _check_gate(fail_on, only_new)
    config = configure(config_file, schemas, data_dir=data_dir)
    from pipeline.cli import stages

    outcome = stages.model(
        stages.AuditRequest(config, now=context.obj, accept_unread=accept_unread)
    )
    raise typer.Exit(_status(outcome, fail_on, only_new, strict))


def _check_gate(fail_on: SeverityOption | None, only_new: bool) -> None:
    if only_new and not fail_on:
        raise UserError("--only-new needs --fail-on SEVERITY")


def _status(
    outcome: RunOutcome, fail_on: SeverityOption | None, only_new: bool, strict: bool
) -> ExitStatus:
    if fail_on:
        severities = fail_on.or_worse()
        reached = outcome.count(severities, ["new"] if only_new else ["new", "open"])
        raised = outcome.count_raised_to(severities) if only_new else 0
        if reached or raised:
            counts = {"new" if only_new else "open": reached, "raised by an edit": raised}
            causes = " and ".join(f"{number} {what}" for what, number in counts.items() if number)
            note(f"--fail-on {fail_on}: reached by {causes}")
            return ExitStatus.FAIL_ON
    has_bad_state = any(status == "unreadable" for status, _ in outcome.states)
    unread = outcome.unread_repos or (strict and (outcome.unread_files or has_bad_state))
    return ExitStatus.UNREAD if unread else ExitStatus.DONE
