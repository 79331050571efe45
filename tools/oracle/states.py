"""Predictions from the real state and the real plan, against Terraform.

Beyond an ordinary case, lists come from `terraform_remote_state`, the apply may lag the source,
and instances may be tainted or deposed.
"""

from __future__ import annotations

import json
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from pipeline.analysis.affected_roots import diff_projects
from pipeline.analysis.selection import Selection
from pipeline.errors import UserError
from pipeline.terraform.plan.changes import Change
from pipeline.terraform.states.plan_file import plan_from
from pipeline.terraform.states.reading import state_from
from tools.oracle.cases import Actions, project_of, wrong_answers
from tools.oracle.edits import edit
from tools.oracle.generator import NAMES, new_module
from tools.oracle.model import Files, Module, render
from tools.oracle.terraform import Batch, write_files

BATCH = 12
MAX_UNKNOWN = 0.01
_GIVEN = (("hidden", "env"),)
_DEFAULT = re.compile(r'variable "(\w+)" \{\n  type    = .*\n  default = (.*)\n')

Json = Any


@dataclass
class StateCase:
    """`applied` is `before` unless the apply lags. `others` are the states that it reads."""

    seed: int
    applied: Files
    before: Files
    after: Files
    others: Files
    changes_query: bool
    raw: Json = None
    plan: Json = None
    real: Actions = field(default_factory=dict)


def generate(seed: int) -> StateCase:
    random = Random(f"state {seed}")
    module = new_module(random)
    lists = [each for each in module.collections if each.shape == "strings"]
    remote = {each.name: list(each.items) for each in lists if random.random() < 0.5}
    applied = before = _render(module, remote, f"{seed}")
    if random.random() < 0.35:
        for _ in range(random.choice((1, 1, 2))):
            edit(random, module)
        before = _render(module, remote, f"{seed}")
    for _ in range(random.choice((0, 1, 1, 1, 2, 3))):
        edit(random, module)
    changes_query = bool(remote) and random.random() < 0.1
    after = _render(module, remote, f"{seed}_other" if changes_query else f"{seed}")
    reordered = {name: items[::-1] for name, items in remote.items()}
    others = {f"{seed}.json": _state_with(remote), f"{seed}_other.json": _state_with(reordered)}
    return StateCase(seed, applied, before, after, others, changes_query)


def _render(module: Module, remote: dict[str, list[str]], state: str) -> Files:
    """Return the source, with the `remote` lists taken from the outputs of another state."""
    files, outputs = render(module), "data.terraform_remote_state.other.outputs"
    for each in (each for each in module.collections if each.name in remote):
        picked = f"[for name in {json.dumps(each.items)} : {outputs}.names[name]]"
        value = f"{outputs}.{each.name}" if each.items == remote[each.name] else picked
        source = files["main.tf"].replace(
            each.source(), f"locals {{\n  {each.name} = {value}\n}}\n"
        )
        files["main.tf"] = source.replace(f"var.{each.name}", f"local.{each.name}")
    if remote:
        files["main.tf"] += (
            'data "terraform_remote_state" "other" {\n  backend = "local"\n'
            f'  config  = {{ path = "{state}.json" }}\n}}\n'
        )
    return files


def _state_with(lists: dict[str, list[str]]) -> str:
    outputs: Json = {n: {"value": items, "type": ["list", "string"]} for n, items in lists.items()}
    outputs["names"] = {"value": {name: name for name in NAMES}, "type": ["map", "string"]}
    return json.dumps({"version": 4, "serial": 1, "lineage": "other", "outputs": outputs})


def real_cases(binary: str, seeds: range) -> Iterator[StateCase]:
    """Yield each case that Terraform accepts, with its own part of the state and of the plan."""
    for start in range(0, len(seeds), BATCH):
        cases = {seed: generate(seed) for seed in seeds[start : start + BATCH]}
        with tempfile.TemporaryDirectory() as name:
            folder, batch = Path(name), Batch(binary, Path(name))
            write_files({p: text for c in cases.values() for p, text in c.others.items()}, folder)
            batch.apply({seed: case.applied for seed, case in cases.items()})
            state = json.loads((folder / "terraform.tfstate").read_text())
            _spoil(state, Random(start + seeds[0]))
            (folder / "terraform.tfstate").write_text(json.dumps(state))
            accepted = batch.plan({seed: case.after for seed, case in cases.items()})
            command = [binary, "show", "-json", "plan.bin"]
            plan = json.loads(
                subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
            )
        for seed in accepted:
            yield _with_evidence(cases[seed], state, plan)


def _spoil(state: Json, random: Random) -> None:
    """Leave the state as failed applies do: with tainted instances and deposed objects."""
    for resource in (each for each in state["resources"] if each["mode"] == "managed"):
        for instance in list(resource["instances"]):
            if (draw := random.random()) < 0.015:
                instance["status"] = "tainted"
            elif draw < 0.025:
                resource["instances"].append({**instance, "deposed": "0badc0de"})


def _with_evidence(case: StateCase, state: Json, plan: Json) -> StateCase:
    call = f"module.case_{case.seed}"

    def own(entries: Json, key: str) -> Json:
        chosen = [e for e in entries or () if f"{e.get(key)}.".startswith(f"{call}.")]
        return json.loads(json.dumps(chosen).replace(f"{call}.", "").replace(call, ""))

    case.raw = {**state, "resources": own(state["resources"], "module")}
    prior = plan.get("prior_state", {}).get("values", {}).get("root_module", {})
    (root,) = own(prior.get("child_modules"), "address") or [{}]
    case.plan = {
        "format_version": plan["format_version"],
        "variables": {"hidden": {"value": "env"}},
        "resource_changes": own(plan.get("resource_changes"), "module_address"),
        "prior_state": {"values": {"root_module": root}},
    }
    for each in case.plan["resource_changes"]:
        if (actions := each["change"]["actions"]) not in (["no-op"], ["read"]):
            address = each["address"] + (" (deposed)" if each.get("deposed") else "")
            case.real[address] = "replace" if len(actions) == 2 else actions[0]
    return case


def predicted(case: StateCase, selection: Selection, states_defaults: bool) -> list[Change]:
    """With `states_defaults`, a variables file says that no run overrides a default."""

    def files(side: Files) -> Files:
        stated = "".join(f"{n} = {value}\n" for n, value in _DEFAULT.findall(side["main.tf"]))
        return {**side, "terraform.tfvars": stated} if states_defaults else side

    old, new = project_of(files(case.before)), project_of(files(case.after))
    return list(diff_projects(old, new, selection=selection).plans[0].plan.changes)


def _actions(changes: list[Change]) -> Actions:
    return {c.address + (" (deposed)" if c.deposed else ""): c.action.value for c in changes}


def check_states(binary: str, seeds: range, keep: Path | None) -> bool:
    """Return whether nothing is wrong, and little is unknown once the variables are given.

    A changed query has no stored result, so its cases need only not be wrong. Nor need the rest
    without variables. A lag in a value that is not known cannot be seen, so such cases keep
    the one variable that has no default.
    """
    tallies: dict[str, Counter[str]] = {}
    for case in real_cases(binary, seeds):
        state, plan = state_from(case.raw, "state"), plan_from(case.plan, "plan")
        runs = {
            "with a changed query" if case.changes_query else "from the state": (
                Selection(state, variables=_GIVEN, root="."),
                True,
            ),
            "from the state, without its variables": (
                Selection(state, variables=_GIVEN * (case.applied != case.before), root="."),
                False,
            ),
            "from the plan": (Selection(plan.prior, plan, root="."), False),
        }
        for name, run in runs.items():
            tally = tallies.setdefault(name, Counter())
            try:
                actions = _actions(predicted(case, *run))
            except UserError:
                tally.update(unrelated=1)  # Both edits renamed all that there was.
                continue
            wrong = wrong_answers(actions, case.real)
            unknown = list(actions.values()).count("unknown")
            tally.update(cases=1, changes=len(case.real | actions), wrong=len(wrong))
            tally.update(unknown=unknown, lagging=case.applied != case.before)
            for line in wrong:
                print(f"seed {case.seed} {name}: {line}")
            if keep and (wrong or (unknown and name == "from the state")):
                _keep(case, keep / f"state_{case.seed}")
    for name, tally in tallies.items():
        print(
            f"{tally['cases']} cases {name} ({tally['lagging']} lagging, {tally['unrelated']} more "
            f"refused as unrelated), {tally['changes']} changes: {tally['wrong']} wrong, "
            f"{tally['unknown']} unknown"
        )
    main = tallies.get("from the state", Counter())
    is_sure = main["unknown"] <= MAX_UNKNOWN * main["changes"]
    return is_sure and not any(tally["wrong"] for tally in tallies.values())


def _keep(case: StateCase, folder: Path) -> None:
    for name in ("applied", "before", "after"):
        write_files(getattr(case, name), folder / name)
    write_files({"state.json": json.dumps(case.raw), "plan.json": json.dumps(case.plan)}, folder)
