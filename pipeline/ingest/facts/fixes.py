"""Whether `tfaudit fix` has a fix for each finding."""

from __future__ import annotations

from pipeline.fix.outcomes import Request
from pipeline.fix.project import Project
from pipeline.fix.proposal import propose
from pipeline.ingest.facts.rows import Rows


def record(rows: Rows, project: Project) -> None:
    for target, status, note in propose(project, Request()).outcomes:
        rows.add(
            "fix_facts",
            module_dir=target.folder,
            address=target.address,
            rule=target.rule,
            status=status.value,
            note=note,
        )
