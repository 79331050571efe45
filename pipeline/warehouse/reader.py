"""Opens the published warehouse for reading, whatever an analyst is doing with it."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from pipeline import bundled
from pipeline.errors import UserError
from pipeline.warehouse.database import (
    Database,
    connect,
    execute,
    forbid_files,
    identifier,
    literal,
    log_of,
)


@contextmanager
def open_warehouse(path: Path) -> Iterator[Database]:
    if not path.is_file():
        raise UserError(f"there is no warehouse at {path}; `tfaudit run` makes one")
    with ExitStack() as stack:
        database = _open_in_place(path)
        if database is None:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="tfaudit-"))
            copy = shutil.copyfile(path, Path(folder) / path.name)
            try:
                database = connect(copy)
            except duckdb.Error as error:
                reason = str(error).replace(str(copy), str(path))
                raise UserError(f"{path} cannot be read: {reason}") from None
        stack.callback(database.close)
        yield database


def _open_in_place(path: Path) -> Database | None:
    """Return the warehouse opened where it lies, or None if that is not safe.

    Someone who opens the file for writing locks it, and leaves a log that is not ours.
    """
    if not log_of(path).exists():
        with suppress(duckdb.Error):
            return connect(path)
    return None


def run_query(path: Path, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Return the column names and rows.

    The query can neither change the warehouse nor touch a file.
    """
    with open_warehouse(path) as database:
        forbid_files(database)
        try:
            if not database.extract_statements(sql):
                raise UserError("the query is empty")
            result = database.execute(sql)
            return [column[0] for column in result.description or ()], result.fetchall()
        except duckdb.Error as error:
            raise UserError(str(error)) from None


def saved_queries() -> dict[str, str]:
    """Return each name with its description, which is the first line of its file."""
    return {
        path.stem: path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("--").strip()
        for path in sorted((bundled.SQL / "queries").glob("*.sql"))
    }


def export_parquet(path: Path, folder: Path) -> list[Path]:
    with open_warehouse(path) as database:
        folder.mkdir(parents=True, exist_ok=True)
        files = {name: folder / f"{name}.parquet" for (name,) in execute(database, "SHOW TABLES")}
        try:
            for name, file in files.items():
                execute(database, f"COPY {identifier(name)} TO {literal(file.absolute())}")
        except duckdb.Error as error:
            raise UserError(str(error)) from None
        return list(files.values())
