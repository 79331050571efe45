"""Runs sql/quarterly/ against the warehouse. Every figure in the report is a value from here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import duckdb

from pipeline.errors import UserError
from pipeline.report.models import build_report_models
from pipeline.report.quarterly.quarter import Quarter
from pipeline.warehouse.database import Database, execute
from pipeline.warehouse.reader import open_warehouse

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Figures:
    """The figures of one quarter.

    Each field but the first holds the rows of the SQL file of its name.
    """

    quarter: Quarter
    quarter_totals: Sequence[Row]
    quarter_runs: Sequence[Row]
    breakdowns: Sequence[Row]
    scope_changes: Sequence[Row]
    pattern_mix: Sequence[Row]
    quarter_incidents: Sequence[Row]
    top_risks: Sequence[Row]
    lapsing_waivers: Sequence[Row]
    unscanned: Sequence[Row]
    repo_risks: Sequence[Row]
    decisions: Sequence[Row]
    decision_findings: Sequence[Row]

    @property
    def now(self) -> Row:
        return self.quarter_totals[-1]

    @property
    def before(self) -> Row | None:
        """The totals of the quarter before, if it had runs."""
        return next((q for q in self.quarter_totals if q["quarters_ago"] == 1 and q["runs"]), None)

    @property
    def is_first(self) -> bool:
        """Whether no run came before this quarter's."""
        return self.now["opening_run_id"] is None

    def by(self, cut: str) -> list[Row]:
        return [row for row in self.breakdowns if row["cut"] == cut]


def read_figures(warehouse: Path, quarter: Quarter) -> Figures:
    names = [field.name for field in fields(Figures)[1:]]
    with open_warehouse(warehouse) as database:
        execute(database, f"SET VARIABLE first_day = DATE '{quarter.first_day}'")
        try:
            build_report_models(database, names, "quarterly")
        except (duckdb.CatalogException, duckdb.BinderException) as error:
            raise UserError(
                f"{warehouse} does not hold history in this version's layout; `tfaudit run` "
                f"brings an older one up to date. {str(error).splitlines()[0]}"
            ) from None
        return Figures(quarter, *(_rows(database, name) for name in names))


def _rows(database: Database, table: str) -> list[Row]:
    result = database.execute(f"FROM {table}")
    columns = [column[0] for column in result.description]
    return [dict(zip(columns, row, strict=True)) for row in result.fetchall()]
