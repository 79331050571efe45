"""What a report is made of, in no format yet. All text is plain, and each format escapes it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import ClassVar, Literal

from pipeline.report.quarterly.figures import Row

TableCell = str | int | float | bool | date | None
Style = Literal["text", "name", "code", "severity", "number", "signed", "percent", "points", "day"]
_NUMERIC = ("number", "signed", "percent", "points")
_LONGEST_CELL = 240


def shown(value: TableCell, style: Style = "number") -> str:
    """Return a value as printed. The workbook holds the value itself."""
    match value:
        case None:
            return "\N{EN DASH}"
        case date():
            return f"{value.day} {value:%b %Y}"
        case str():
            return clipped(value, _LONGEST_CELL)
    text = {
        "signed": f"{value:+,}" if value else "0",
        "percent": f"{value:.1%}",
        "points": f"{100 * value:+.1f} pts" if round(100 * value, 1) else "0",
    }.get(style, f"{value:,}")
    return text.replace("-", "\N{MINUS SIGN}")


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


@dataclass(frozen=True)
class Column:
    """One that is not `printed` is only in the workbook."""

    key: str
    heading: str
    style: Style = "number"
    printed: bool = True

    @property
    def is_numeric(self) -> bool:
        return self.style in _NUMERIC

    def style_in(self, row: Row) -> Style:
        """Return a cell's style. A row can restyle its own cells, under the key `styles`."""
        style: Style = row.get("styles", {}).get(self.key, self.style)
        return style

    def text_in(self, row: Row) -> str:
        return shown(row[self.key], self.style_in(row)) if self.key in row else ""


@dataclass(frozen=True)
class Table:
    """A table of the report.

    `name` is its sheet's. At most `limit` rows are printed; the workbook has them all.

    A row with a true `strong` is a total. One with a `group` starts a group under that heading.
    """

    kind: ClassVar = "table"
    name: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    limit: int = 15
    total: Row | None = None

    @property
    def printed_columns(self) -> list[Column]:
        return [column for column in self.columns if column.printed]

    @property
    def printed_rows(self) -> list[Row]:
        return [*self.rows[: self.limit], *self._totals]

    @property
    def all_rows(self) -> list[Row]:
        return [*self.rows, *self._totals]

    @property
    def omission(self) -> str:
        if not self.printed_columns or len(self.rows) <= self.limit:
            return ""
        return (
            f"{self.limit} of {len(self.rows):,} rows are shown. The workbook has them all"
            f"{', and the total covers them all' if self.total else ''}."
        )

    @property
    def _totals(self) -> list[Row]:
        return [{**self.total, "strong": True}] if self.total else []


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar = "paragraph"
    text: str
    tone: Literal["plain", "lead", "note", "notice"] = "plain"


@dataclass(frozen=True)
class Points:
    """A list of (label, text)."""

    kind: ClassVar = "points"
    items: Sequence[tuple[str, str]]
    heading: str = ""


@dataclass(frozen=True)
class Requests:
    """What the reader is asked to decide, as (request, reasons)."""

    kind: ClassVar = "requests"
    items: Sequence[tuple[str, str]]
    heading: str


@dataclass(frozen=True)
class Tiles:
    """Headline figures, as (figure, label, comparison)."""

    kind: ClassVar = "tiles"
    items: Sequence[tuple[str, str, str]]


@dataclass(frozen=True)
class Chart:
    """A chart of the report.

    `name` is its file's. Its figures are also in a table, for those who cannot see it.
    """

    kind: ClassVar = "chart"
    name: str
    caption: str
    svg: str


@dataclass(frozen=True)
class Risk:
    title: str
    home: str
    severity: str
    facts: str
    consequence: str
    action: str
    place: str
    detail: str


@dataclass(frozen=True)
class Risks:
    kind: ClassVar = "risks"
    items: Sequence[Risk]


ReportPart = Paragraph | Points | Requests | Tiles | Table | Chart | Risks


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[ReportPart]


@dataclass(frozen=True)
class Report:
    """A quarterly report, in no format yet.

    `dated` is the last day that it describes, never the day on which it was written.
    """

    title: str
    quarter: str
    period: str
    dated: date
    summary: Sequence[ReportPart]
    sections: Sequence[Section] = ()

    @property
    def charts(self) -> list[Chart]:
        return [block for block in self._blocks() if isinstance(block, Chart)]

    @property
    def tables(self) -> list[Table]:
        return [block for block in self._blocks() if isinstance(block, Table)]

    def _blocks(self) -> Iterator[ReportPart]:
        yield from self.summary
        for section in self.sections:
            yield from section.blocks
