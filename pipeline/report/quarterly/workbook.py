"""The report's tables as a workbook: one sheet each, with every row and no formulas."""

from __future__ import annotations

import io
from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Any

import xlsxwriter  # type: ignore[import-untyped]

from pipeline.report.escaping import printable
from pipeline.report.quarterly.document import (
    Column,
    Paragraph,
    Points,
    Report,
    Requests,
    Style,
    Table,
    TableCell,
    Tiles,
)

_NUMBER_FORMATS = {"signed": "+#,##0;-#,##0;0", "percent": "0.0%", "points": "+0.0%;-0.0%;0.0%"}
_HEADING = {"bold": True, "font_color": "white", "bg_color": "#27496d", "valign": "top"}
_WIDEST = 70


def workbook(document: Report) -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        # Dated by its figures and not by the clock, so that it is the same file when made again.
        created = datetime.combine(document.dated, time())
        book.set_properties({"title": f"{document.title} {document.quarter}", "created": created})
        columns = [
            Column("label", document.quarter, "text"),
            Column("text", document.title, "text"),
        ]
        rows = [{"label": label, "text": text} for label, text in _summary(document)]
        for table in [Table("Summary", columns, rows), *document.tables]:
            _add_sheet(book, table)
    return content.getvalue()


def _summary(document: Report) -> Iterator[tuple[str, str]]:
    yield "Period", document.period
    for block in document.summary:
        match block:
            case Paragraph():
                yield "", block.text
            case Points() | Requests():
                yield from block.items
            case Tiles():
                yield from ((label, f"{figure} ({note})") for figure, label, note in block.items)


def _add_sheet(book: Any, table: Table) -> None:
    sheet = book.add_worksheet(table.name)
    sheet.freeze_panes(1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    rows = table.all_rows
    formats: dict[tuple[tuple[str, Any], ...], Any] = {}
    for x, column in enumerate(table.columns):
        heading = _HEADING | {"align": "right" if column.is_numeric else "left"}
        sheet.write_string(0, x, column.heading, book.add_format(heading))
        widest = max(len(column.heading), *(len(column.text_in(row)) for row in rows))
        sheet.set_column(x, x, min(widest, _WIDEST) + 3)
        for y, row in enumerate(rows, start=1):
            if (value := row.get(column.key)) not in (None, ""):
                look = (*_look(value, column.style_in(row)), ("bold", row.get("strong", False)))
                if look not in formats:
                    formats[look] = book.add_format({"valign": "top", **dict(look)})
                _write(sheet, y, x, value, formats[look])


def _look(value: TableCell, style: Style) -> list[tuple[str, Any]]:
    match value:
        case str():
            # The prefix keeps text such as =1+1 from becoming a formula when its cell is edited.
            return [("text_wrap", True), ("quote_prefix", True)]
        case date():
            return [("num_format", "yyyy-mm-dd"), ("align", "left")]
    return [("num_format", _NUMBER_FORMATS.get(style, "General"))]


def _write(sheet: Any, y: int, x: int, value: TableCell, look: Any) -> None:
    """Write one cell.

    Never `sheet.write`, which makes formulas and links of text that looks like them.
    """
    match value:
        case str():
            text = printable(value, keep_lines=True)
            # XlsxWriter takes text between <r> and </r> for its own markup, and leaves it raw.
            sheet.write_string(y, x, f" {text}" if text.startswith("<r>") else text, look)
        case date():
            sheet.write_datetime(y, x, value, look)
        case _:
            sheet.write_number(y, x, value, look)
