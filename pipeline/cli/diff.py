"""`tfaudit diff`: the plan between two folders or two revisions."""

from __future__ import annotations

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.comparing import Comparison, compare
from pipeline.cli.exits import ExitStatus
from pipeline.cli.gate import Accept, FailOn, gate_of, judge
from pipeline.cli.input_order import files_before_each_variable
from pipeline.cli.options import (
    ConfigFile,
    DataDir,
    FetchModules,
    ModuleMirrors,
    PlanOption,
    RootOption,
    Selected,
    StateOption,
    VarFileOptions,
    Variables,
    Workspace,
    configure,
)
from pipeline.cli.run import Schemas
from pipeline.report.escaping import printable

if TYPE_CHECKING:
    from pipeline.analysis.moves.proposal import MoveProposal
    from pipeline.analysis.root_plans import TreeDiff
    from pipeline.config import Config

MAX_STATE_FOR_MOVES = 10_000


class PlanFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


def diff(
    context: typer.Context,
    before: Annotated[str, typer.Argument(metavar="BEFORE", help="What has been applied.")],
    after: Annotated[str, typer.Argument(metavar="AFTER", help="What is proposed.")],
    repo: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="BEFORE and AFTER are revisions of this repository."),
    ] = None,
    output: Annotated[
        PlanFormat, typer.Option("--format", help="How to print the plan.")
    ] = PlanFormat.TEXT,
    fail_on: FailOn = None,
    accept: Accept = None,
    strict: Annotated[
        bool,
        typer.Option("--strict", help="Exit with 1 if anything is unknown, or a plan is refused."),
    ] = False,
    state: StateOption = None,
    plan: PlanOption = None,
    variables: Variables = None,
    var_files: VarFileOptions = None,
    workspace: Workspace = None,
    root: RootOption = None,
    data_dir: DataDir = None,
    config_file: ConfigFile = None,
    schemas: Schemas = None,
    mirrors: ModuleMirrors = None,
    fetch_modules: FetchModules = None,
) -> None:
    """Predict the plan between two folders, or two revisions."""
    from pipeline.report.gate import verdict_json, verdict_markdown, verdict_text
    from pipeline.report.moves_markdown import offer_markdown
    from pipeline.report.moves_text import offer_lines
    from pipeline.report.plan_json import render_json
    from pipeline.report.plan_markdown import render_markdown
    from pipeline.report.plan_text import render_text
    from pipeline.watchdog import watchdog

    gate = gate_of(fail_on or (), accept or (), strict)
    config = configure(
        config_file, schemas, mirrors, data_dir=data_dir, fetch_modules=fetch_modules
    )
    order = files_before_each_variable(context)
    selected = Selected(state, plan, variables, var_files, workspace, root, order)
    found, result = watchdog(config, "predicting the plan").call(
        _predict, before, after, repo, config, selected
    )
    verdict = judge(gate, config, found, result, context.obj)
    for side, problem in result.unread:
        print(printable(f"{side}: {problem}"), file=sys.stderr)
    match output:
        case PlanFormat.TEXT:
            plans = render_text(result, offer_lines(_moves(found, config)))
            text = "\n\n".join(filter(None, [plans, verdict_text(verdict)]))
        case PlanFormat.MARKDOWN:
            offer = offer_markdown(_moves(found, config))
            text = render_markdown(result, [verdict_markdown(verdict), *offer])
        case PlanFormat.JSON:
            text = render_json(result, {"gate": verdict_json(verdict)})
    print(printable(text, keep_lines=True))
    if verdict.fails:
        raise typer.Exit(ExitStatus.FAIL_ON)
    raise typer.Exit(ExitStatus.UNREAD if result.unread else ExitStatus.DONE)


def _predict(
    before: str, after: str, repo: Path | None, config: Config, selected: Selected
) -> tuple[Comparison, TreeDiff]:
    """Return the comparison, and its plans as they may be shown."""
    from pipeline.analysis.hiding import without_secrets

    found = compare(before, after, repo, config, selected)
    return found, without_secrets(found.diff, found.secrets()) if found.selection else found.diff


def _moves(found: Comparison, config: Config) -> MoveProposal:
    """Return the moves to offer. The plan and the verdict stand even if they take too long."""
    from pipeline.analysis.moves.proposal import MoveProposal, offered_with
    from pipeline.watchdog import PastLimit, watchdog

    state = found.selection.state if found.selection else None
    if state and len(state.objects) > MAX_STATE_FOR_MOVES:
        # Finding them plans the whole root module again, more than once.
        print("note: for a state this large, `tfaudit moves` gives the moves", file=sys.stderr)
        return MoveProposal()
    secrets = found.secrets() if found.selection else None
    try:
        return watchdog(config, "working out the moves").call(offered_with, found.diff, secrets)
    except PastLimit as limit:
        print(f"warning: no moves are offered, as {limit}", file=sys.stderr)
        return MoveProposal()
