"""Options that several commands share."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from pipeline.errors import UserError

if TYPE_CHECKING:
    from pipeline.analysis.selection import Selection
    from pipeline.config import Config

ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="Settings. [default: tfaudit.toml, if present]"),
]
DataDir = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Clones, facts and audit.duckdb. [default: .tfaudit]"),
]
ReportsDir = Annotated[
    Path | None,
    typer.Option("--reports", metavar="DIR", help="Where reports go. [default: reports]"),
]

ModuleMirrors = Annotated[
    list[Path] | None,
    typer.Option(
        "--module-mirror",
        metavar="DIR",
        exists=True,
        file_okay=False,
        help="A folder of git clones of the modules that are called. May be repeated.",
    ),
]
FetchModules = Annotated[
    bool | None,
    typer.Option(
        "--fetch-modules/--no-fetch-modules",
        help="Download the modules that nothing else supplies. [default: no]",
        show_default=False,
    ),
]

StateOption = Annotated[
    str | None,
    typer.Option(
        "--state",
        metavar="FILE",
        help="One root module's state: the file, or `terraform show -json`. - is stdin.",
    ),
]
PlanOption = Annotated[
    str | None,
    typer.Option(
        "--plan",
        metavar="FILE",
        help="`terraform show -json` of a saved plan of AFTER. - is stdin.",
    ),
]
Variables = Annotated[
    list[str] | None,
    typer.Option("--var", metavar="NAME=VALUE", help="As Terraform's -var. May be repeated."),
]
VarFileOptions = Annotated[
    list[Path] | None,
    typer.Option("--var-file", metavar="FILE", help="As Terraform's -var-file. May be repeated."),
]
Workspace = Annotated[
    str | None,
    typer.Option("--workspace", metavar="NAME", help="The value of terraform.workspace."),
]
RootOption = Annotated[
    str | None,
    typer.Option("--root", metavar="DIR", help="The root module, where several would fit."),
]


class Selected(NamedTuple):
    """The options that select one root module and environment, as they were given."""

    state: str | None = None
    plan: str | None = None
    variables: Sequence[str] | None = None
    var_files: Sequence[Path] | None = None
    workspace: str | None = None
    root: str | None = None
    files_before: Sequence[int] = ()

    def read(self, folders: Sequence[Path]) -> Selection | None:
        """Return what they select, with their files read; None if none was given.

        `folders` are where the source lies on disk.
        """
        if not any(each or each == "" for each in self):
            return None
        from pipeline.analysis.selection import Selection
        from pipeline.terraform.states.plan_file import read_plan
        from pipeline.terraform.states.reading import read_state

        if self.state is not None and self.plan is not None:
            raise UserError("give --state or --plan, not both: a plan holds its own state")
        assignments = [each.partition("=") for each in self.variables or ()]
        if not all(name.strip() and sign for name, sign, _ in assignments):
            raise UserError("--var takes NAME=VALUE")
        plan = None if self.plan is None else read_plan(self.plan)
        return Selection(
            plan.prior if plan else None if self.state is None else read_state(self.state),
            plan,
            tuple((name.strip(), text) for name, _, text in assignments),
            tuple(self.var_files or ()),
            self.workspace or None,
            self.root,
            tuple(folders),
            tuple(self.files_before),
        )


def configure(
    file: Path | None,
    schemas: Sequence[Path] | None = None,
    mirrors: Sequence[Path] | None = None,
    **options: object,
) -> Config:
    """The configuration, with each option that was given in place of its key."""
    from pipeline.config import load_config

    config = load_config(file)
    given = {key: value for key, value in options.items() if value is not None}
    given["provider_schemas"] = (*config.provider_schemas, *(schemas or ()))
    given["module_mirrors"] = (*(mirrors or ()), *config.module_mirrors)
    return config.model_copy(update=given)
