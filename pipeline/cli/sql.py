"""`tfaudit sql` and `tfaudit export`: the warehouse for analysts."""

from __future__ import annotations

import re
import signal
from pathlib import Path
from typing import Annotated

import typer

from pipeline import bundled
from pipeline.cli.options import ConfigFile, DataDir, configure
from pipeline.cli.results import Format, print_rows
from pipeline.errors import UserError


def sql(
    query: Annotated[
        str | None,
        typer.Argument(
            metavar="QUERY", help="SQL, or a saved query's name. Leave out to list those."
        ),
    ] = None,
    output: Annotated[Format, typer.Option("--format", help="How to print rows.")] = Format.TABLE,
    config_file: ConfigFile = None,
    data_dir: DataDir = None,
) -> None:
    """Query the warehouse, read-only."""
    from pipeline.warehouse.reader import run_query, saved_queries

    if query is None:
        print_rows(["query", "description"], list(saved_queries().items()), output)
        return
    # DuckDB does not always let Python's handler run during a query, and there is nothing to undo.
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        columns, rows = run_query(_warehouse(config_file, data_dir), _text_of(query))
    finally:
        signal.signal(signal.SIGINT, handler)
    print_rows(columns, rows, output)


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Gets one file a table.")],
    config_file: ConfigFile = None,
    data_dir: DataDir = None,
) -> None:
    """Write the warehouse's tables as Parquet."""
    from pipeline.warehouse.reader import export_parquet

    for path in export_parquet(_warehouse(config_file, data_dir), folder):
        print(path)


def _warehouse(config_file: Path | None, data_dir: Path | None) -> Path:
    from pipeline.warehouse.database import WAREHOUSE_FILE

    return (data_dir or configure(config_file).data_dir) / WAREHOUSE_FILE


def _text_of(query: str) -> str:
    if not re.fullmatch(r"[\w-]+", query):
        return query
    for path in (bundled.SQL / "queries").glob("*.sql"):
        if path.stem.replace("-", "_") == query.replace("-", "_"):
            return path.read_text(encoding="utf-8")
    raise UserError(f"there is no saved query {query}; `tfaudit sql` lists them")
