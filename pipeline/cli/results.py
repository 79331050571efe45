"""Prints the rows of a query as a table, CSV or JSON."""

from __future__ import annotations

import csv
import json
import math
import sys
from collections.abc import Sequence
from datetime import date, time
from decimal import Decimal
from enum import StrEnum
from typing import Any

from pipeline.report.escaping import printable, spreadsheet_text

ResultRows = Sequence[Sequence[Any]]


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def print_rows(columns: Sequence[str], rows: ResultRows, output: Format) -> None:
    match output:
        case Format.TABLE:
            _print_table(columns, rows)
        case Format.CSV:
            writer = csv.writer(sys.stdout, lineterminator="\n")
            writer.writerows([_csv_cell(value) for value in row] for row in [columns, *rows])
        case Format.JSON:
            keys = _distinct(columns)
            objects = (json.dumps(dict(zip(keys, map(_plain, row), strict=True))) for row in rows)
            print("[" + ",\n ".join(objects) + "]")


def _print_table(columns: Sequence[str], rows: ResultRows) -> None:
    cells = [[printable(_text(value)) for value in row] for row in [columns, *rows]]
    if not sys.stdout.isatty():
        # Nothing is wrapped or cut, so that each row stays one line for grep.
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for row in cells:
            print("  ".join(map(str.ljust, row, widths)).rstrip())
        return
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(Text(name), overflow="fold") for name in cells[0]), box=box.SIMPLE_HEAD)
    for row in cells[1:]:
        table.add_row(*map(Text, row))
    Console().print(table)


def _csv_cell(value: Any) -> str:
    text = _text(value)
    # A negative number is no formula. JSON and Parquet give the exact text.
    return text if isinstance(value, int | float | Decimal) else spreadsheet_text(text)


def _text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool() | list() | tuple() | dict():
            return json.dumps(_plain(value), ensure_ascii=False)
    return str(value)


def _plain(value: Any) -> Any:
    """As a value that JSON has."""
    match value:
        case None | bool() | int() | str():
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case list() | tuple():
            return [_plain(item) for item in value]
        case dict():
            return {str(key): _plain(item) for key, item in value.items()}
        case date() | time():
            return value.isoformat()
    return str(value)


def _distinct(names: Sequence[str]) -> list[str]:
    """A join can return two columns of one name, and an object would keep only the second."""
    keys: list[str] = []
    for name in names:
        key, number = name, 0
        while key in keys:
            number += 1
            key = f"{name}_{number}"
        keys.append(key)
    return keys
