"""Opens the published warehouse for reading, whatever an analyst is doing with it."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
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
from pipeline.warehouse.migrations import current_format, migrate, stored_format


@contextmanager
def open_warehouse(path: Path) -> Iterator[Database]:
    """Yield the warehouse, read-only. One from an earlier release is read from a migrated copy."""
    if not path.is_file():
        raise UserError(f"there is no warehouse at {path}; `tfaudit run` makes one")
    with ExitStack() as stack:
        database = _open_in_place(path)
        if database is None:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="tfaudit-"))
            copy = shutil.copyfile(path, Path(folder) / path.name)
            try:
                _migrate_copy(copy)
                database = connect(copy)
            except duckdb.Error as error:
                reason = str(error).replace(str(copy), str(path))
                raise UserError(f"{path} cannot be read: {reason}") from None
        stack.callback(database.close)
        yield database


def _open_in_place(path: Path) -> Database | None:
    """Return the warehouse opened where it lies, or None if that is not safe, or not enough.

    Someone who opens the file for writing locks it, and leaves a log that is not ours.
    """
    if not log_of(path).exists():
        with suppress(duckdb.Error):
            database = connect(path)
            if not _is_older(database):
                return database
            database.close()
    return None


def _is_older(database: Database) -> bool:
    with suppress(duckdb.CatalogException):
        return stored_format(database) < current_format()
    return False


def _migrate_copy(copy: Path) -> None:
    with closing(connect()) as database:
        execute(database, f"ATTACH {literal(copy)} AS older (TYPE duckdb); USE older")
        if _is_older(database):
            migrate(database, published=True)
        execute(database, "USE memory; DETACH older")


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
