"""Collects rows by table, and names the things that tables refer to each other by."""

from __future__ import annotations

from collections import defaultdict
from typing import TypeAlias

import polars as pl

from pipeline.terraform.configs.model import Declaration, Module

FactValue: TypeAlias = str | int | float | bool | None
Tables: TypeAlias = dict[str, list[dict[str, FactValue]]]


class Rows:
    """The facts of one repository, by table.

    Every row gets `repo`. All rows of a table must name the same columns in the same order.
    """

    def __init__(self, repo: str) -> None:
        self.repo = repo
        self.tables: Tables = defaultdict(list)

    def add(self, table: str, /, **cells: FactValue) -> None:
        self.tables[table].append(cells)

    def extend(self, tables: Tables) -> None:
        for table, rows in tables.items():
            self.tables[table] += rows

    def frames(self) -> dict[str, pl.DataFrame]:
        return {table: self._frame(rows) for table, rows in self.tables.items()}

    def _frame(self, rows: list[dict[str, FactValue]]) -> pl.DataFrame:
        distinct = dict.fromkeys((self.repo, *row.values()) for row in rows)
        columns = zip(("repo", *rows[0]), zip(*distinct, strict=True), strict=True)
        return pl.DataFrame([_series(name, cells) for name, cells in columns])


def _series(name: str, cells: tuple[FactValue, ...]) -> pl.Series:
    try:
        return pl.Series(name, cells)
    except (UnicodeEncodeError, TypeError):
        # Bytes that are not UTF-8, as in a Latin-1 comment inside an expression.
        return pl.Series(name, [_encodable(c) if isinstance(c, str) else c for c in cells])


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def place(module: Module, declaration: Declaration) -> dict[str, FactValue]:
    """Return the columns that locate a block."""
    return {
        "module_dir": module.folder,
        "path": declaration.file.path,
        "line": declaration.line,
        "address": declaration.address,
    }


def repetition_id(
    module: Module, declaration: Declaration, construct: str | None = None, label: str = ""
) -> str:
    """Return the ID of a repetition: without a `construct`, that of the block itself."""
    construct = construct or ("for_each" if declaration.for_each else "count")
    address = declaration.address
    if declaration.kind != "module" and module.resources.get(address) is not declaration:
        # Nothing makes the address of an import, a provider or a check unique.
        address += f"@{declaration.file.path.rpartition('/')[2]}+{declaration.start}"
    return ":".join(filter(None, [module.tree.repo, module.folder, address, construct, label]))


def repetition_of(module: Module | None, declaration: Declaration | None) -> str | None:
    """Return the ID of the block's `count` or `for_each`, if it has one."""
    if module and declaration and (declaration.count or declaration.for_each):
        return repetition_id(module, declaration)
    return None
