"""Options that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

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
