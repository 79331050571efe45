"""Data checks: queries that must return no rows before anything is published."""

from __future__ import annotations

from pipeline import bundled
from pipeline.errors import UserError
from pipeline.warehouse.database import Database, run_script

_ROWS_SHOWN = 5


def run_checks(database: Database) -> None:
    failures = [
        f"{path.name} returned {len(rows)}: {', '.join(map(str, rows[:_ROWS_SHOWN]))}"
        for path in sorted((bundled.SQL / "checks").glob("*.sql"))
        if (rows := run_script(database, path))
    ]
    if failures:
        heading = "data checks failed, so nothing was published. Please report this as a bug."
        raise UserError("\n  ".join([heading, *failures]))
