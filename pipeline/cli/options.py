"""Options that several commands share."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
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
