"""The run lock, and replacing the warehouse in one step."""

from __future__ import annotations

import fcntl
import os
import shutil
from collections.abc import Iterator, Sequence, Set
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb

from pipeline.errors import UserError
from pipeline.warehouse.database import (
    Database,
    connect,
    execute,
    identifier,
    literal,
    log_of,
)

NEXT_FILE = "next.duckdb"


@contextmanager
def run_lock(data_dir: Path) -> Iterator[None]:
    """Hold the data directory's lock.

    The system releases it when the process ends, however it ends. Workers do not inherit it.
    """
    if data_dir.exists() and not data_dir.is_dir():
        raise UserError(f"the data directory {data_dir} is a file")
    data_dir.mkdir(parents=True, exist_ok=True)
    with open(data_dir / "run.lock", "a") as lock:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise UserError(
                f"another tfaudit run is using {data_dir}; wait for it, or use another --data-dir"
            ) from None
        yield


@contextmanager
def scratch_folder(data_dir: Path) -> Iterator[Path]:
    """Yield an empty folder beside the warehouse, so that a rename works."""
    folder = data_dir.absolute() / "audit.building"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def attach_next(database: Database, scratch: Path) -> None:
    """Attach the file that will be the next warehouse.

    DuckDB 1.x, which many analysts have, cannot open the default format of 2.0.
    """
    execute(database, f"ATTACH {literal(scratch / NEXT_FILE)} AS next (STORAGE_VERSION 'v1.0.0')")


def reuse_tables(database: Database, names: Set[str]) -> None:
    """Let these tables, which the attached file holds or nothing needs, stand for our own."""
    views = "SELECT view_name FROM duckdb_views() WHERE database_name = 'next' AND NOT internal"
    tables = "SELECT database_name, table_name FROM duckdb_tables()"
    drops = [f"DROP VIEW next.{identifier(name)}" for (name,) in execute(database, views)]
    drops += [
        f"DROP TABLE {home}.{identifier(name)}"
        for home, name in execute(database, tables)
        if home == ("memory" if name in names else "next")
    ]
    _at_once(database, drops)
    execute(database, "SET search_path = 'memory.main,next.main'")


def write_next(database: Database, also: Set[str]) -> None:
    """Copy the published tables, and the private ones in `also`, to the attached file."""
    macros = """
        SELECT DISTINCT function_name, if(function_type = 'macro', 'MACRO', 'MACRO TABLE')
        FROM duckdb_functions() WHERE database_name = current_database() AND NOT internal
    """
    drops = [f"DROP {kind} {identifier(name)}" for name, kind in execute(database, macros)]
    _at_once(database, [*drops, *_dropping_private(database, "memory", also)])
    # FSST takes a quarter of the time, for a file that is 3% smaller.
    execute(database, "SET disabled_compression_methods = 'fsst'")
    execute(database, "COPY FROM DATABASE memory TO next; CHECKPOINT next")


def publish(database: Database, scratch: Path, target: Path) -> None:
    """Put the attached file in place, without its private tables."""
    _at_once(database, _dropping_private(database, "next", set()))
    execute(database, "CHECKPOINT next; USE memory; DETACH next")
    _put_in_place(scratch / NEXT_FILE, target)


@contextmanager
def replacing(target: Path) -> Iterator[None]:
    """Tell the user why DuckDB could not write the next warehouse."""
    try:
        yield
    except duckdb.Error as error:
        raise UserError(f"{target} was not replaced: {error}") from None


def mark_reported(target: Path) -> None:
    """Record that the latest live run has told of its changes, so that the next one need not."""
    with scratch_folder(target.parent) as scratch, closing(connect()) as database:
        copy = shutil.copyfile(target, scratch / NEXT_FILE)
        latest = "SELECT max(run_id) FROM next.runs WHERE NOT backdated"
        with replacing(target):
            execute(database, f"ATTACH {literal(copy)} AS next")
            execute(database, f"UPDATE next.runs SET reported = true WHERE run_id = ({latest})")
            execute(database, "CHECKPOINT next; DETACH next")
        _put_in_place(copy, target)


def _put_in_place(written: Path, target: Path) -> None:
    # Read-only, so that DuckDB clients do not open it for writing, which locks others out.
    written.chmod(0o444)
    _sync(written)
    # A log left by a client that did write would be replayed against the new file.
    log_of(target).unlink(missing_ok=True)
    written.replace(target)
    _sync(target.parent)


def _dropping_private(database: Database, home: str, but: Set[str]) -> list[str]:
    query = "SELECT table_name FROM duckdb_tables() WHERE database_name = ? AND comment IS NULL"
    names = (name for (name,) in execute(database, query, [home]) if name not in but)
    return [f"DROP TABLE {home}.{identifier(name)}" for name in names]


def _at_once(database: Database, statements: Sequence[str]) -> None:
    if statements:
        execute(database, ";".join(statements))


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
