"""`tfaudit diff`: the plan between two folders or two revisions."""

from __future__ import annotations

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.exits import ExitStatus
from pipeline.cli.options import ConfigFile, DataDir, FetchModules, ModuleMirrors, configure
from pipeline.cli.run import Schemas
from pipeline.errors import UserError
from pipeline.report.escaping import printable

if TYPE_CHECKING:
    from pipeline.analysis.affected_roots import TreeDiff
    from pipeline.config import Config
    from pipeline.sources.tree import Tree


class PlanFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


class Gate(StrEnum):
    COLLATERAL = "collateral"


def diff(
    before: Annotated[str, typer.Argument(metavar="BEFORE", help="What has been applied.")],
    after: Annotated[str, typer.Argument(metavar="AFTER", help="What is proposed.")],
    repo: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="BEFORE and AFTER are revisions of this repository."),
    ] = None,
    output: Annotated[
        PlanFormat, typer.Option("--format", help="How to print the plan.")
    ] = PlanFormat.TEXT,
    fail_on: Annotated[
        Gate | None,
        typer.Option(help="Exit with 1 if a change is due to a shift or a lost address."),
    ] = None,
    strict: Annotated[
        bool,
        typer.Option("--strict", help="Exit with 1 if anything is unknown, or a plan is refused."),
    ] = False,
    data_dir: DataDir = None,
    config_file: ConfigFile = None,
    schemas: Schemas = None,
    mirrors: ModuleMirrors = None,
    fetch_modules: FetchModules = None,
) -> None:
    """Predict the plan between two folders, or two revisions."""
    from pipeline.report.plan_json import render_json
    from pipeline.report.plan_markdown import render_markdown
    from pipeline.report.plan_text import render_text
    from pipeline.watchdog import watchdog

    config = configure(
        config_file, schemas, mirrors, data_dir=data_dir, fetch_modules=fetch_modules
    )
    result = watchdog(config, "predicting the plan").call(_predict, before, after, repo, config)
    for side, problem in result.unread:
        print(printable(f"{side}: {problem}"), file=sys.stderr)
    render = {"text": render_text, "json": render_json, "markdown": render_markdown}[output]
    print(printable(render(result), keep_lines=True))
    if (fail_on and _has_collateral(result)) or (strict and (result.unknowns or result.refused)):
        raise typer.Exit(ExitStatus.FAIL_ON)
    raise typer.Exit(ExitStatus.UNREAD if result.unread else ExitStatus.DONE)


def _predict(before: str, after: str, repo: Path | None, config: Config) -> TreeDiff:
    from pipeline.analysis.affected_roots import diff_projects
    from pipeline.analysis.module_groups import is_recorded
    from pipeline.analysis.project import open_project
    from pipeline.analysis.settings import settings_for
    from pipeline.sources.modules.audited import AuditedModules
    from pipeline.sources.tree import Unreadable
    from pipeline.terraform.providers.catalogue import SchemaError

    audited = AuditedModules(config, repo or Path(after))
    name, *other_names = audited.names()
    settings = settings_for(config, name, *other_names)
    try:
        old, new = _open(before, repo, name), _open(after, repo, name)
        if not any(is_recorded(path.rpartition("/")[2]) for path in (*old.paths(), *new.paths())):
            raise UserError(f"there are no Terraform files in {before} or {after}")
        # A side where `init` was never run uses the other's downloads, where they fit its calls.
        sides = [repo or Path(before), repo or Path(after)]
        sides = [side for side in sides if audited.installed(side).roots] or sides
        was, now = sides[0], sides[-1]
        return diff_projects(
            open_project(old, settings, audited.remote_for(was)),
            open_project(new, settings, audited.remote_for(now)),
            audited.installed(now).reinstalled_since(audited.installed(was)),
        )
    except (Unreadable, SchemaError) as error:
        raise UserError(str(error)) from None


def _open(side: str, repo: Path | None, name: str) -> Tree:
    if repo is not None:
        from pipeline.sources.commit import CommitTree

        return CommitTree(repo, side, name)
    from pipeline.sources.folder import FolderTree

    if not Path(side).is_dir():
        raise UserError(f"{side} is not a folder; to compare revisions, add --repo PATH")
    return FolderTree(side, name)


def _has_collateral(result: TreeDiff) -> bool:
    return any(c.is_surely_collateral for each in result.plans for c in each.plan.changes)
