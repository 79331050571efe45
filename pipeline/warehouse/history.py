"""Carries the history tables from the last warehouse into this one, and adds this run."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from datetime import date
from pathlib import Path

import duckdb

from pipeline import bundled
from pipeline.errors import UserError
from pipeline.warehouse.database import (
    Database,
    column_names,
    execute,
    literal,
    run_script,
    table_names,
)
from pipeline.warehouse.loading import HISTORY_SCHEMA
from pipeline.warehouse.migrations import current_format, migrate, stored_format
from pipeline.warehouse.reader import open_warehouse


def restore(database: Database, published: Path, scratch: Path) -> list[str]:
    """Make the history tables, fill them from the last warehouse, and return their names.

    That warehouse stays attached as `previous`. It is a copy: the original may be locked by an
    analyst or have a stray log beside it, and migrations write to it.
    """
    for path in sorted(HISTORY_SCHEMA.glob("*.sql")):
        run_script(database, path)
    tables = table_names(database)
    if published.exists():
        copy = shutil.copyfile(published, scratch / "previous.duckdb")
        try:
            execute(database, f"ATTACH {literal(copy)} AS previous (TYPE duckdb); USE previous")
            _migrate(database, published)
            execute(database, "USE memory")
            for table in tables:
                execute(database, f"INSERT INTO {table} BY NAME FROM previous.{table}")
        except duckdb.Error as error:
            reason = str(error).splitlines()[0].replace(str(copy), str(published))
            raise UserError(
                f"the history in {published} cannot be read, and was left as it is: {reason}\n"
                "Restore the file from a backup, or move it away to start a new history."
            ) from None
    execute(
        database,
        f"DELETE FROM history_format; INSERT INTO history_format SELECT {current_format()}",
    )
    return tables


def _migrate(database: Database, published: Path) -> None:
    if (stored := stored_format(database)) > current_format():
        raise UserError(
            f"{published} holds history in format {stored}, and this tfaudit knows formats up to "
            f"{current_format()}. Upgrade tfaudit, or use another --data-dir."
        )
    migrate(database)


def check_backdating(published: Path, day: date) -> None:
    """Refuse a backdated run that would rewrite figures which live runs stand behind."""
    query = """
        SELECT DISTINCT quarter FROM runs
        WHERE NOT backdated AND date_trunc('quarter', as_of) = date_trunc('quarter', ?::DATE)
    """
    if published.exists():
        with open_warehouse(published) as database:
            for (quarter,) in execute(database, query, [day]):
                raise UserError(f"--as-of {day} is refused: {quarter} already has live runs")


def begin(database: Database, build: Callable[..., None]) -> None:
    """Number this run, and amend its facts with what only the history shows to be unread.

    `build(*names)` makes the models that the next step reads.
    """
    _step(database, "begin_run")
    _step(database, "keep_unlisted")
    build("repo_keys")
    _step(database, "note_emptied")
    _step(database, "judge_modules")
    _step(database, "list_unread_inputs")


def record(database: Database, build: Callable[..., None]) -> None:
    """Add the run that has begun to the history."""
    build("coverage")
    _step(database, "record_scope")
    build("tracked_findings", "incidents")
    _step(database, "record_findings")
    _step(database, "record_incidents")
    _step(database, "record_events")
    # What changed in a later run is judged against the runs before it, which now include this one.
    later = """
        SELECT run_id FROM runs
        WHERE sequence > (SELECT sequence FROM runs SEMI JOIN this_run USING (run_id))
        ORDER BY sequence
    """
    for (run_id,) in execute(database, later):
        execute(database, f"SET VARIABLE run = {run_id}")
        _step(database, "carry_unread")
        _step(database, "record_events")


def keep_current_tables(database: Database, history_tables: list[str]) -> None:
    """Put back what the last live run published, if any, after a backdated run."""
    query = "SELECT table_name FROM duckdb_tables() WHERE database_name = 'previous'"
    previous = {name for (name,) in execute(database, query)}
    for table in set(table_names(database, published=True)).difference(history_tables):
        execute(database, f"DELETE FROM {table}")
        if table in previous:
            # An earlier release may have published them with other columns.
            shared = ", ".join(map(literal, column_names(database, table)))
            columns = f"COLUMNS(lambda name: name IN ({shared}))"
            execute(database, f"INSERT INTO {table} BY NAME SELECT {columns} FROM previous.{table}")
    _step(database, "update_first_seen")


def _step(database: Database, name: str) -> None:
    run_script(database, bundled.SQL / "history" / f"{name}.sql")
