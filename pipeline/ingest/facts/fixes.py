"""Whether `tfaudit fix` has a fix for each finding."""

from __future__ import annotations

from pipeline.fix.driver import propose
from pipeline.fix.outcomes import FixRequest
from pipeline.fix.usage import ModuleUsage
from pipeline.ingest.facts import keys
from pipeline.ingest.facts.rows import Rows


def record(rows: Rows, usage: ModuleUsage, *, with_callers: bool = False) -> None:
    for outcome in propose(usage, FixRequest(limits_checks=True)).outcomes:
        target = outcome.target
        finding = {"module_dir": target.folder, "address": target.address, "rule": target.rule}
        path, obstacle = outcome.outdated or (None, None)
        if obstacle and usage.secrets:
            obstacle = usage.secrets.hide(obstacle, "(sensitive value)")
        rows.add(
            "fix_facts",
            **finding,
            status=outcome.status.value,
            note=outcome.note,
            reason=outcome.reason.value if outcome.reason else None,
            awaits_apply=outcome.awaits_apply,
            outdated_path=path,
            version_obstacle=obstacle,
            with_callers=with_callers,
        )
        if outcome.key:
            keys.record_chosen(rows, target, outcome.key, with_callers)
        for folder in () if with_callers else sorted(outcome.exposed):
            rows.add("fix_exposures", **finding, called_dir=folder)
