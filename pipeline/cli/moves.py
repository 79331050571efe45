"""`tfaudit moves`: the moves after which an edit changes only what it meant to."""

from __future__ import annotations

import sys
from collections import defaultdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.comparing import compare
from pipeline.cli.exits import ExitStatus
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
from pipeline.errors import UserError
from pipeline.report.escaping import printable

if TYPE_CHECKING:
    from pipeline.analysis.moves.matching import AddressPair
    from pipeline.analysis.moves.proposal import MoveProposal
    from pipeline.analysis.root_plans import TreeDiff
    from pipeline.fix.source.patches import FileChange
    from pipeline.terraform.configs.model import Declaration, SourceFile


class MovesFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


def moves(
    context: typer.Context,
    before: Annotated[str, typer.Argument(metavar="BEFORE", help="What has been applied.")],
    after: Annotated[str, typer.Argument(metavar="AFTER", help="What is proposed.")],
    repo: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="BEFORE and AFTER are revisions of this repository."),
    ] = None,
    write: Annotated[
        bool, typer.Option("--write", help="Add the moved blocks, and save the scripts.")
    ] = False,
    output: Annotated[
        MovesFormat, typer.Option("--format", help="How to print the moves.")
    ] = MovesFormat.TEXT,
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
    """Give the moves that let an edit change only what it meant to."""
    from pipeline.analysis.moves.proposal import propose_moves
    from pipeline.report.moves_json import render_moves_json
    from pipeline.report.moves_text import render_moves
    from pipeline.watchdog import watchdog

    config = configure(
        config_file, schemas, mirrors, data_dir=data_dir, fetch_modules=fetch_modules
    )
    folder = repo or Path(after)
    _finish_interrupted(folder, write)
    order = files_before_each_variable(context)
    selected = Selected(state, plan, variables, var_files, workspace, root, order)
    found = watchdog(config, "predicting the plan").call(
        compare, before, after, repo, config, selected
    )
    diff, secrets = found.diff, found.secrets() if found.selection else None
    proposal = watchdog(config, "working out the moves").call(propose_moves, diff, secrets)
    for side, problem in diff.unread:
        print(printable(f"{side}: {problem}"), file=sys.stderr)
    if write:
        _write(folder, diff, proposal)
    is_json = output is MovesFormat.JSON
    text = render_moves_json(diff, proposal) if is_json else render_moves(diff, proposal, write)
    print(printable(text, keep_lines=True))
    raise typer.Exit(ExitStatus.UNREAD if diff.unread else ExitStatus.DONE)


def _finish_interrupted(folder: Path, may_write: bool) -> None:
    from pipeline.fix.source import writing

    if may_write and (folder / writing.JOURNAL).exists():
        writing.finish(folder)
        print(printable(f"warning: finished an interrupted write in {folder}"), file=sys.stderr)


def _write(folder: Path, diff: TreeDiff, proposal: MoveProposal) -> None:
    """Add the blocks to the files, and save each script in the folder that it is run in."""
    from pipeline.fix.source import writing

    changes = _file_changes(diff, proposal)
    scripts = [(each.without.root, each.script) for each in proposal.roots if each.script]
    is_after = all(_has_source(folder / root) for root, _ in scripts) and all(
        (folder / path).is_file() and (folder / path).read_bytes() == old
        for path, old, _ in changes
    )
    if not is_after:
        raise UserError(f"--write needs AFTER checked out in {folder}; nothing was written")
    writing.write(folder, changes)
    for root, script in scripts:
        for path in writing.save_scripts(folder / root, [script.encode(errors="surrogateescape")]):
            print(printable(f"Saved the script {path}"), file=sys.stderr)


def _has_source(folder: Path) -> bool:
    from pipeline.analysis.module_groups import is_recorded

    return folder.is_dir() and any(is_recorded(each.name) for each in folder.iterdir())


def _file_changes(diff: TreeDiff, proposal: MoveProposal) -> list[FileChange]:
    from pipeline.fix.source.moved_blocks import blocks_after
    from pipeline.fix.source.patches import FileChange
    from pipeline.fix.source.splicing import spliced
    from pipeline.hcl.parser import encoded

    files: dict[SourceFile, dict[Declaration, list[AddressPair]]] = defaultdict(dict)
    for block in proposal.blocks:
        files[block.anchor.file].setdefault(block.anchor, []).append((block.source, block.target))
    changes = []
    for file, anchored in files.items():
        assert diff.projects
        text = spliced(file.document.text, [blocks_after(*each) for each in anchored.items()])
        changes.append(FileChange(file.path, diff.projects[1].tree.read(file.path), encoded(text)))
    return changes
