"""`tfaudit report`: the reports, again, from the published warehouse."""

from __future__ import annotations

from typing import Annotated

import typer

from pipeline.cli.options import ConfigFile, DataDir, ReportsDir, configure

QuarterOption = Annotated[
    str | None,
    typer.Option(
        "--quarter", metavar="QUARTER", help="Write the governance report for one, such as 2026Q4."
    ),
]


def report(
    config_file: ConfigFile = None,
    data_dir: DataDir = None,
    reports: ReportsDir = None,
    quarter: QuarterOption = None,
) -> None:
    """Write the reports of the last run, or of a quarter."""
    config = configure(config_file, data_dir=data_dir, reports=reports)
    from pipeline.warehouse.database import WAREHOUSE_FILE

    warehouse = config.data_dir / WAREHOUSE_FILE
    if quarter is None:
        from pipeline.report import print_summary, write_reports

        write_reports(warehouse, config.reports, config.reports_url)
        print_summary(warehouse, config.reports)
    else:
        from pipeline.report.quarterly import write_quarterly

        for path in write_quarterly(warehouse, config.reports, quarter):
            print(path)
