"""Whether `tfaudit fix` has a fix for each finding."""

from __future__ import annotations

from pipeline.fix.driver import propose
from pipeline.fix.outcomes import FixRequest
from pipeline.fix.usage import ModuleUsage
from pipeline.ingest.facts.rows import Rows


def record(rows: Rows, project: ModuleUsage) -> None:
    for target, status, note, exposed in propose(project, FixRequest(is_hurried=True)).outcomes:
        finding = {"module_dir": target.folder, "address": target.address, "rule": target.rule}
        rows.add("fix_facts", **finding, status=status.value, note=note)
        for folder in sorted(exposed):
            rows.add("fix_exposures", **finding, called_dir=folder)
