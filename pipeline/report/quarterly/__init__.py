"""The quarterly governance report: figures from SQL, one outline, three formats."""

from __future__ import annotations

from pathlib import Path

from pipeline.report.formats import write_file
from pipeline.report.quarterly.figures import read_figures
from pipeline.report.quarterly.outline import outline
from pipeline.report.quarterly.quarter import parse_quarter
from pipeline.report.quarterly.workbook import workbook
from pipeline.report.templating import render


def write_quarterly(database: Path, reports_dir: Path, quarter: str) -> list[Path]:
    """Write the HTML, Markdown and workbook, and return their paths. Charts go in a folder."""
    period = parse_quarter(quarter)
    document = outline(read_figures(database, period))
    stem = f"quarterly-{period}"
    files = {
        f"{stem}.html": render("quarterly.html.j2", document=document).encode(),
        f"{stem}.md": render("quarterly.md.j2", document=document, chart_folder=stem).encode(),
        f"{stem}.xlsx": workbook(document),
    }
    charts = {f"{stem}/{chart.name}.svg": chart.svg.encode() for chart in document.charts}
    for name, content in (charts | files).items():
        write_file(reports_dir / name, content)
    return [reports_dir / name for name in files]
