"""Predicted plans and fixes of generated Terragrunt units, judged by the real `terragrunt`."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pipeline.analysis.affected_roots import diff_projects
from pipeline.analysis.module_groups import module_groups
from pipeline.analysis.tracing import trace_group
from pipeline.fix.driver import propose
from pipeline.fix.outcomes import Fixes, FixRequest, Flag
from pipeline.fix.usage import ModuleUsage
from tools.oracle.cases import Actions, Case, project_of, wrong_answers
from tools.oracle.model import Files
from tools.oracle.terraform import QUIET, TerraformFailed, write_files
from tools.oracle.units import UNIT, generate_unit

_NO_CHANGE = ("noop", "move", "read")


class RealUnit:
    """A unit in a scratch folder. Its state is beside it, and outlives each working folder."""

    def __init__(self, terragrunt: str, terraform: str, folder: Path) -> None:
        self._terragrunt, self._terraform, self._folder = terragrunt, terraform, folder

    def run(self, files: Files, *command: str) -> Actions:
        """Return the planned changes of a command on these files. Raises TerraformFailed."""
        write_files(files, self._folder)
        with tempfile.TemporaryDirectory() as cache:
            settings = {"TG_TF_PATH": self._terraform, "TG_DOWNLOAD_DIR": cache}
            done = subprocess.run(
                [self._terragrunt, "--non-interactive", "run", "--", *command, "-json"],
                cwd=self._folder / UNIT,
                env=os.environ | QUIET | settings,
                capture_output=True,
                text=True,
                check=False,
            )
        if done.returncode:
            raise TerraformFailed((done.stdout + done.stderr)[-600:])
        events = (json.loads(line) for line in done.stdout.splitlines() if line.startswith("{"))
        changes = (event["change"] for event in events if event.get("type") == "planned_change")
        return {
            c["resource"]["addr"]: c["action"] for c in changes if c["action"] not in _NO_CHANGE
        }


def predict_unit(before: Files, after: Files) -> Actions:
    plans = diff_projects(project_of(before), project_of(after)).plans
    changes = (change for each in plans if each.root == UNIT for change in each.plan.changes)
    return {change.address: change.action.value for change in changes}


def fix_unit(files: Files) -> tuple[Files, Fixes]:
    project = project_of(files)
    folders = sorted(folder for group in module_groups(project) for folder in group)
    usage = ModuleUsage(trace_group(project, folders))
    fixes = propose(usage, FixRequest(frozenset([Flag.ASSUME_DEFAULTS])))
    return files | {at.path: document.text for at, document in fixes.files.items()}, fixes


def _faults(unit: RealUnit, case: Case, tally: Counter[str]) -> Iterator[str]:
    unit.run(case.before, "apply", "-auto-approve")
    real, predicted = unit.run(case.after, "plan"), predict_unit(case.before, case.after)
    tally.update(changes=len(real | predicted), unknown=list(predicted.values()).count("unknown"))
    yield from wrong_answers(predicted, real)
    fixed, fixes = fix_unit(case.before)
    tally.update(blocks=len(fixes.outcomes), converted=len(fixes.applied))
    if fixes.files:
        plan = unit.run(fixed, "plan")
        yield from (f"after the fix, the plan would {what} {at}" for at, what in plan.items())


def check_units(terragrunt: str, terraform: str, seeds: range) -> bool:
    """Return whether every plan is as predicted. Each case is valid, so a refusal is a fault."""
    tally: Counter[str] = Counter()
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            unit = RealUnit(terragrunt, terraform, Path(folder))
            try:
                faults = list(_faults(unit, generate_unit(seed), tally))
            except TerraformFailed as error:
                faults = [f"refused: {error}"]
        tally.update(faults=len(faults))
        for fault in faults:
            print(f"unit {seed}: {fault}", flush=True)
    print(
        f"{len(seeds)} Terragrunt units, {tally['changes']} changes ({tally['unknown']} unknown),"
        f" {tally['converted']} of {tally['blocks']} positional blocks fixed:"
        f" {tally['faults']} faults"
    )
    return not tally["faults"] and not tally["unknown"]
