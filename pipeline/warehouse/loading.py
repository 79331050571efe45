"""Creates the declared tables, and fills them by column name."""

from __future__ import annotations

import glob
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from pipeline import bundled
from pipeline.errors import UserError
from pipeline.warehouse.database import Database, execute, literal, run_script
from pipeline.warehouse.models import ModelError

if TYPE_CHECKING:
    import polars as pl

HISTORY_SCHEMA = bundled.SQL / "schema" / "history"


def create_tables(database: Database) -> None:
    """Create the fact tables and macros.

    Macros come last, since they may read tables. History has made its own tables by now.
    """
    paths = [p for p in (bundled.SQL / "schema").rglob("*.sql") if p.parent != HISTORY_SCHEMA]
    for path in sorted(paths, key=lambda path: (path.stem.endswith("macros"), path.stem)):
        try:
            run_script(database, path)
        except duckdb.Error as error:
            raise ModelError(f"{path}: {error}") from None


def load_parquet(database: Database, table: str, files: Sequence[Path]) -> None:
    # DuckDB takes every path for a pattern, and a folder named `a=b` for a column.
    names = ", ".join(literal(glob.escape(str(file.absolute()))) for file in files)
    source = f"read_parquet([{names}], union_by_name = true, hive_partitioning = false)"
    try:
        execute(database, f"INSERT INTO {table} BY NAME FROM {source}")
    except duckdb.Error as error:
        raise UserError(
            f"the facts for {table} cannot be loaded: {str(error).splitlines()[0]}\n"
            "After an upgrade, `tfaudit ingest` renews them. If they are damaged, first delete "
            "the folder `facts` in the data directory."
        ) from None


@dataclass(frozen=True)
class _ArrowStream:
    """A frame as an Arrow stream. Given a Polars frame itself, DuckDB asks for pyarrow."""

    frame: pl.DataFrame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.frame.__arrow_c_stream__(requested_schema)


def load_frame(database: Database, table: str, frame: pl.DataFrame) -> None:
    # DuckDB refuses Polars' untyped null columns, and a column left out is null anyway.
    typed = frame.select(name for name in frame.columns if frame[name].null_count() < len(frame))
    if typed.width:
        database.register("loaded_frame", _ArrowStream(typed))
        execute(database, f"INSERT INTO {table} BY NAME FROM loaded_frame")
        database.unregister("loaded_frame")


def load_rows(database: Database, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
    """Insert a few rows. One statement, since `executemany` takes milliseconds a row."""
    if listed := list(rows):
        shape = json.dumps([dict.fromkeys(listed[0], "VARCHAR")])
        source = f"SELECT unnest(from_json(?, {literal(shape)}), recursive := true)"
        execute(
            database, f"INSERT INTO {table} BY NAME {source}", [json.dumps(listed, default=str)]
        )
