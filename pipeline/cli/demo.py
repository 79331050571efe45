"""`tfaudit demo`: builds the example organisation and audits it."""

from __future__ import annotations

from dataclasses import replace

import typer

from pipeline.cli.options import DataDir, ReportsDir
from pipeline.cli.progress import note

_PAST_QUARTERS = 4


def demo(context: typer.Context, data_dir: DataDir = None, reports: ReportsDir = None) -> None:
    """Build the example organisation and audit it, past quarters included."""
    from pipeline.cli import stages
    from pipeline.config import Config
    from pipeline.demo import STATES, build_organisation
    from pipeline.report.quarterly import write_quarterly
    from pipeline.report.quarterly.quarter import Quarter
    from pipeline.warehouse.demo_data import claim_for_demo
    from pipeline.warehouse.publish import run_lock

    given = {"data_dir": data_dir, "reports": reports, "states": STATES}
    config = Config().model_copy(update={key: path for key, path in given.items() if path})
    with run_lock(config.data_dir):
        folder = claim_for_demo(config.data_dir)
        sources = [str(repo) for repo in build_organisation(folder, context.obj)]
    note(f"Auditing {len(sources)} example repositories in {folder}, past quarters included")
    request = stages.AuditRequest(config, sources, jobs=1, now=context.obj, is_quiet=True)
    quarter = Quarter(request.now.year, (request.now.month + 2) // 3)
    for back in range(_PAST_QUARTERS, 0, -1):
        stages.audit(replace(request, as_of=quarter.shifted(-back).last_day))
    stages.audit(request)
    page = write_quarterly(request.warehouse, config.reports, str(quarter))[0]
    print(f"Governance report: {page}")
