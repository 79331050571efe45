"""The command line: arguments in, calls out.

Each command lives in its own module and imports what it needs when it is called, so that
`--help` loads none of the heavy libraries.
"""

from __future__ import annotations

import atexit
import gc
import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from io import TextIOWrapper
from typing import Annotated

import typer

from pipeline import __version__
from pipeline.cli import demo, diff, explain, fix, moves, report, run, sql
from pipeline.cli.exits import exit_statuses
from pipeline.cli.input_order import TakesInputs

atexit.register(gc.freeze)  # Spares a search for garbage in a process that is ending.

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 done; 1 --fail-on reached; 2 not done (bad usage or config, nothing "
    "to audit); 3 done, but something could not be read.",
)

app.command()(run.run)
app.command()(run.ingest)
app.command()(run.model)
app.command()(report.report)
app.command()(sql.sql)
app.command()(sql.export)
app.command(cls=TakesInputs)(diff.diff)
app.command(cls=TakesInputs)(moves.moves)
app.command(cls=TakesInputs)(fix.fix)
app.command()(explain.explain)
app.command()(demo.demo)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tfaudit {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find where Terraform's count and for_each tie identity to position."""


def main(arguments: Sequence[str] | None = None, *, now: datetime | None = None) -> None:
    """Always ends in SystemExit. Commands find the time, which tests may set, in `context.obj`."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name that the locale cannot spell.
    # Importing the libraries and writing the reports make many objects, and hardly any garbage.
    gc.set_threshold(max(gc.get_threshold()[0], 200_000))
    with exit_statuses():
        app(args=arguments, prog_name="tfaudit", obj=now or datetime.now(UTC))
