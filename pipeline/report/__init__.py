"""Renders the published tables for people and for other tools.

Imports wait until they are needed: `tfaudit diff` uses this package and has no time for DuckDB.
"""

from __future__ import annotations

from pathlib import Path


def write_reports(database: Path, reports_dir: Path, reports_url: str | None = None) -> None:
    from pipeline.report.formats import write_all
    from pipeline.report.reading import read_audit

    write_all(read_audit(database), reports_dir, reports_url)


def print_summary(database: Path, reports_dir: Path) -> None:
    from pipeline.report.reading import read_audit
    from pipeline.report.summary import show_summary

    show_summary(read_audit(database), reports_dir)
