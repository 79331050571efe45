"""Writes docs/tables.md from the comments in a freshly built warehouse.

Run `python -m tools.table_reference`, or `make docs`, after changing a published table.
"""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pipeline.cli.stages import AuditRequest, audit
from pipeline.config import Config
from pipeline.warehouse.database import Database, execute
from pipeline.warehouse.loading import HISTORY_SCHEMA
from pipeline.warehouse.reader import open_warehouse

PAGE = Path(__file__).parent.parent / "docs" / "tables.md"

_INTRODUCTION = """\
# Tables

The tables of `DATA_DIR/audit.duckdb`, all in schema `main`. [Analysts](analysts.md) shows how to
query them. `make docs` writes this page from the comments that are in the file itself.
"""
_TABLES = """
    SELECT table_name, comment FROM duckdb_tables() WHERE database_name = current_database()
    UNION ALL
    SELECT view_name, comment FROM duckdb_views()
    WHERE database_name = current_database() AND NOT internal
    ORDER BY 1
"""
_COLUMNS = """
    SELECT column_name, data_type, comment FROM duckdb_columns()
    WHERE database_name = current_database() AND table_name = ? ORDER BY column_index
"""


def reference(warehouse: Path) -> str:
    with open_warehouse(warehouse) as database:
        return "\n".join([_INTRODUCTION, *_lines(database)])


def _lines(database: Database) -> Iterator[str]:
    tables = execute(database, _TABLES)
    schema = "".join(path.read_text(encoding="utf-8") for path in HISTORY_SCHEMA.glob("*.sql"))
    history = set(re.findall(r"CREATE (?:TABLE|VIEW) (\w+)", schema))
    groups = {
        "Tables of the latest run": [table for table in tables if table[0] not in history],
        "Tables kept for every run": [table for table in tables if table[0] in history],
    }
    for title, members in groups.items():
        yield from (f"| {title} | Holds |", "| --- | --- |")
        yield from (f"| [`{name}`](#{name}) | {_text(comment)} |" for name, comment in members)
        yield ""
    for name, comment in tables:
        yield from (f"## {name}", "", _text(comment), "")
        yield from ("| Column | Type | Meaning |", "| --- | --- | --- |")
        for column, kind, meaning in execute(database, _COLUMNS, [name]):
            yield f"| `{column}` | {kind} | {_text(meaning)} |"
        yield ""


def _text(comment: str) -> str:
    """Comments may hold code spans, in which only the | of a table needs escaping."""
    escaped = re.sub(r"(`[^`]*`)|[<*]", lambda found: found[1] or f"\\{found[0]}", comment)
    return " ".join(escaped.replace("|", r"\|").split())


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "source"
        source.mkdir()
        (source / "main.tf").write_text('resource "terraform_data" "only" {}\n')
        config = Config().model_copy(update={"data_dir": Path(scratch) / "data"})
        request = AuditRequest(config, [str(source)], history=False, jobs=1)
        audit(request, reports=False)
        PAGE.write_text(reference(request.warehouse), encoding="utf-8")


if __name__ == "__main__":
    main()
