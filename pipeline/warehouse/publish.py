"""The run lock, and replacing the warehouse in one step."""

from __future__ import annotations

import fcntl
import os
import shutil
from collections.abc import Iterator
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
    table_names,
)

_NEXT = "next.duckdb"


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
    execute(database, f"ATTACH {literal(scratch / _NEXT)} AS next (STORAGE_VERSION 'v1.0.0')")


def publish(database: Database, scratch: Path, target: Path) -> None:
    _drop_private(database)
    try:
        execute(database, "COPY FROM DATABASE memory TO next; CHECKPOINT next; DETACH next")
    except duckdb.Error as error:
        raise UserError(f"{target} was not replaced: {error}") from None
    _put_in_place(scratch / _NEXT, target)


def mark_reported(target: Path) -> None:
    """Record that the latest live run has told of its changes, so that the next one need not."""
    with scratch_folder(target.parent) as scratch, closing(connect()) as database:
        copy = shutil.copyfile(target, scratch / _NEXT)
        latest = "SELECT max(run_id) FROM next.runs WHERE NOT backdated"
        try:
            execute(database, f"ATTACH {literal(copy)} AS next")
            execute(database, f"UPDATE next.runs SET reported = true WHERE run_id = ({latest})")
            execute(database, "CHECKPOINT next; DETACH next")
        except duckdb.Error as error:
            raise UserError(f"{target} was not replaced: {error}") from None
        _put_in_place(copy, target)


def _put_in_place(written: Path, target: Path) -> None:
    # Read-only, so that DuckDB clients do not open it for writing, which locks others out.
    written.chmod(0o444)
    _sync(written)
    # A log left by a client that did write would be replayed against the new file.
    log_of(target).unlink(missing_ok=True)
    written.replace(target)
    _sync(target.parent)


def _drop_private(database: Database) -> None:
    query = """
        SELECT DISTINCT function_name, if(function_type = 'macro', 'MACRO', 'MACRO TABLE')
        FROM duckdb_functions() WHERE database_name = current_database() AND NOT internal
    """
    drops = [f"DROP {kind} {identifier(name)}" for name, kind in execute(database, query)]
    private = set(table_names(database)).difference(table_names(database, published=True))
    execute(database, ";".join([*drops, *(f"DROP TABLE {identifier(name)}" for name in private)]))


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
