"""Brings a copy of a warehouse that an earlier release wrote up to this release's format."""

from __future__ import annotations

from pipeline import bundled
from pipeline.warehouse.database import Database, execute, run_script

MIGRATIONS = bundled.SQL / "migrations"


def current_format() -> int:
    """Return the format of the history tables. `N.sql` migrates format N - 1 to N."""
    return max((int(path.stem) for path in MIGRATIONS.glob("*.sql")), default=1)


def stored_format(database: Database) -> int:
    [(stored,)] = execute(database, "SELECT coalesce(max(version), 1) FROM history_format")
    return int(stored)


def migrate(database: Database, *, published: bool = False) -> None:
    """Migrate the history and, with `published`, the tables that a run would build anew."""
    for version in range(stored_format(database) + 1, current_format() + 1):
        run_script(database, MIGRATIONS / f"{version}.sql")
        if published and (script := MIGRATIONS / "published" / f"{version}.sql").exists():
            run_script(database, script)
