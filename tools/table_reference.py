"""Writes docs/tables.md from the comments in a freshly built warehouse.

Run `python -m tools.table_reference`, or `make docs`, after changing a published table.
"""

from __future__ import annotations

import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pipeline.cli.stages import AuditRequest, audit
from pipeline.config import Config
from pipeline.warehouse.database import execute
from pipeline.warehouse.loading import HISTORY_SCHEMA
from pipeline.warehouse.reader import open_warehouse

PAGE = Path(__file__).parent.parent / "docs" / "tables.md"

_INTRODUCTION = """\
# Tables

The tables of `DATA_DIR/audit.duckdb`, all in schema `main`. [Analysts](analysts.md) shows how to
query them. A column is `VARCHAR` unless a type is given, and one that several tables have is
described once. `make docs` writes this page from the comments in the file itself.
"""
# A column that means the same in this many tables is described at the top of the page.
_COMMON = 4
# Described first, so that the tables which repeat their columns can refer to them.
_MAIN_TABLES = ("findings", "run_findings")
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


class Column(NamedTuple):
    name: str
    kind: str
    meaning: str

    @property
    def item(self) -> str:
        kind = "" if self.kind == "VARCHAR" else f" ({self.kind})"
        return f"- `{self.name}`{kind}: {_text(self.meaning)}"


class Table(NamedTuple):
    name: str
    comment: str
    columns: list[Column]


def reference(warehouse: Path) -> str:
    """Return the page for a warehouse."""
    with open_warehouse(warehouse) as database:
        tables = [
            Table(name, comment, [Column(*row) for row in execute(database, _COLUMNS, [name])])
            for name, comment in execute(database, _TABLES)
        ]
    schema = "".join(path.read_text(encoding="utf-8") for path in HISTORY_SCHEMA.glob("*.sql"))
    history = set(re.findall(r"CREATE (?:TABLE|VIEW) (\w+)", schema))
    tables.sort(key=lambda table: table.name not in _MAIN_TABLES)
    groups = {
        "The latest run": [table for table in tables if table.name not in history],
        "Every run": [table for table in tables if table.name in history],
    }
    return "\n".join([_INTRODUCTION, *_lines(groups, _common_columns(tables))])


def _common_columns(tables: list[Table]) -> list[Column]:
    """Return the columns that many tables have, each name with its most usual meaning."""
    common: dict[str, Column] = {}
    for column, count in Counter(each for table in tables for each in table.columns).most_common():
        if count >= _COMMON:
            common.setdefault(column.name, column)
    return list(common.values())


def _lines(groups: dict[str, list[Table]], common: list[Column]) -> Iterator[str]:
    for title, tables in groups.items():
        yield from (f"**{title}:** {', '.join(_link(table.name) for table in tables)}", "")
    yield from ("## Common columns", "", *(column.item for column in common), "")
    described: dict[Column, str] = {}
    for title, tables in groups.items():
        yield from (f"## {title}", "")
        for table in tables:
            yield from (f"### {table.name}", "", _text(table.comment), "")
            yield from (*_items(table, common, described), "")
            described = dict.fromkeys(table.columns, table.name) | described


def _items(table: Table, common: list[Column], described: dict[Column, str]) -> Iterator[str]:
    """Yield a table's columns: first the names of those described elsewhere, then its own."""
    elsewhere: dict[str, list[str]] = defaultdict(list)
    shared = Counter(described.get(column) for column in table.columns if column not in common)
    own = []
    for column in table.columns:
        if column in common:
            elsewhere["Common"].append(column.name)
        elif same := re.fullmatch(r"As in (\w+)\.(.*)", column.meaning):
            note = f" ({_text(same[2]).removesuffix('.')})" if same[2] else ""
            elsewhere[f"As in {_link(same[1])}{note}"].append(column.name)
        elif column in described and shared[described[column]] > 1:
            elsewhere[f"As in {_link(described[column])}"].append(column.name)
        else:
            own.append(column.item)
    for place, names in elsewhere.items():
        yield f"- {place}: {', '.join(f'`{name}`' for name in names)}."
    yield from own


def _link(table: str) -> str:
    return f"[`{table}`](#{table})"


def _text(comment: str) -> str:
    """Return a comment as one line of Markdown, with its code spans as they are."""
    escaped = re.sub(r"(`[^`]*`)|[<*]", lambda found: found[1] or f"\\{found[0]}", comment)
    return " ".join(escaped.split())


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
