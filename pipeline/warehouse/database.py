"""DuckDB connections, and the few ways this package talks to them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb

Database = duckdb.DuckDBPyConnection
WAREHOUSE_FILE = "audit.duckdb"


def connect(path: Path | None = None) -> Database:
    """Return a scratch database in memory, or a file opened read-only.

    Never downloads an extension.
    """
    database = duckdb.connect(
        str(path.absolute()) if path else ":memory:",
        read_only=path is not None,
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False},
    )
    execute(database, "SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return database


def execute(
    database: Database, sql: str, parameters: Sequence[Any] | Mapping[str, Any] = ()
) -> list[tuple[Any, ...]]:
    """Return the last statement's rows. It runs to the end, so that errors are raised here."""
    return database.execute(sql, parameters or None).fetchall()


def run_script(database: Database, path: Path) -> list[tuple[Any, ...]]:
    return execute(database, path.read_text(encoding="utf-8"))


def forbid_files(database: Database) -> None:
    """Confine SQL to the databases already attached. It cannot be undone."""
    execute(database, "SET enable_external_access = false")


def table_names(database: Database, *, published: bool = False) -> list[str]:
    """Return the names of the tables, with any that the next warehouse holds already.

    A table is published if it has a comment.
    """
    query = """
        SELECT table_name, comment FROM duckdb_tables()
        WHERE database_name IN (current_database(), 'next') ORDER BY 1
    """
    return [name for name, comment in execute(database, query) if comment or not published]


def column_names(database: Database, table: str) -> list[str]:
    return [row[0] for row in execute(database, f"DESCRIBE {table}")]


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str | Path) -> str:
    """Return an SQL string, for statements that take no parameters: ATTACH, COMMENT, COPY, SET."""
    return "'" + str(text).replace("'", "''") + "'"


def log_of(path: Path) -> Path:
    """Return where DuckDB keeps a database's write-ahead log."""
    return path.with_name(path.name + ".wal")
