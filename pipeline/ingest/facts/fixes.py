"""Whether `tfaudit fix` has a fix for each finding."""

from __future__ import annotations

from pipeline.fix.driver import propose
from pipeline.fix.outcomes import FixRequest
from pipeline.fix.usage import ModuleUsage
from pipeline.ingest.facts import keys
from pipeline.ingest.facts.rows import Rows


def record(rows: Rows, usage: ModuleUsage, *, with_callers: bool = False) -> None:
    outcomes = propose(usage, FixRequest(limits_checks=True)).outcomes
    for target, status, note, reason, exposed, key, _ in outcomes:
        finding = {"module_dir": target.folder, "address": target.address, "rule": target.rule}
        code = reason.value if reason else None
        rows.add(
            "fix_facts",
            **finding,
            status=status.value,
            note=note,
            reason=code,
            with_callers=with_callers,
        )
        if key:
            keys.record_chosen(rows, target, key, with_callers)
        for folder in () if with_callers else sorted(exposed):
            rows.add("fix_exposures", **finding, called_dir=folder)
