"""Fixes for other repositories, for Terragrunt units and from a state, through the command line."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from tools.oracle.cases import Actions
from tools.oracle.numbered import (
    Subject,
    call,
    collateral,
    new_names,
    new_subject,
    resource,
    without,
)
from tools.oracle.terraform import QUIET, TerraformFailed, write_files
from tools.oracle.units import LOCAL_STATE

_AUTHOR = ["-c", "user.name=oracle", "-c", "user.email=oracle@example.com"]
_TFAUDIT = [sys.executable, "-c", "from pipeline.cli import main; main()"]
_BACKEND = 'terraform {\n  backend "local" {}\n}\n\n'


class Estate:
    """Repositories in a scratch folder, and the real programs to run in them."""

    def __init__(self, top: Path, terraform: str, terragrunt: str | None) -> None:
        self.top, self.terragrunt, self._terraform = top, terragrunt, terraform

    def run(self, folder: str, *command: str) -> str:
        settings = {"TG_TF_PATH": self._terraform, "PYTHONPATH": os.getcwd()}
        done = subprocess.run(
            command,
            cwd=self.top / folder,
            env=os.environ | QUIET | settings,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise TerraformFailed((done.stdout + done.stderr)[-500:])
        return done.stdout

    def commit(self, repo: str, tag: str) -> None:
        for command in (["init", "-q"], ["add", "*.tf"], ["commit", "-qm", tag], ["tag", tag]):
            self.run(repo, "git", *_AUTHOR, *command)

    def terraform(self, folder: str, *command: str) -> Actions:
        """Return the changes that a command plans, in a root module or a unit."""
        if self.terragrunt and (self.top / folder / "terragrunt.hcl").exists():
            state = f"-state={self.top / folder}.tfstate"
            program = [self.terragrunt, "--non-interactive", "run", "--", *command, state]
        else:
            self.run(folder, self._terraform, "init", "-upgrade")
            program = [self._terraform, *command]
        lines = self.run(folder, *program, "-json").splitlines()
        events = (json.loads(line) for line in lines if line.startswith("{"))
        changes = (event["change"] for event in events if event.get("type") == "planned_change")
        return {c["resource"]["addr"]: c["action"] for c in changes if c["action"] != "move"}

    def fix(self, folder: str, *options: str) -> bool:
        """Return whether the fix has changed the folder."""
        before = self._source(folder)
        self.run(".", *_TFAUDIT, "fix", folder, "--write", *options)
        return self._source(folder) != before

    def _source(self, folder: str) -> list[str]:
        return [path.read_text() for path in sorted((self.top / folder).rglob("*.tf"))]

    def faults(self, folder: str, file: str, removed: str | None) -> Iterator[str]:
        """Yield what is wrong with the plan, and with that of the removal of an element."""
        plan = self.terraform(folder, "plan")
        yield from (f"the plan of {folder} would {what} {where}" for where, what in plan.items())
        if removed:
            path = self.top / folder / file
            path.write_text(without(path.read_text(), removed))
            yield from collateral(self.terraform(folder, "plan"), removed)


def _unit(source: str, assignments: str) -> str:
    return f'terraform {{\n  source = "{source}"\n}}\n\ninputs = {{\n{assignments}}}\n'


def _removable(subject: Subject, names: list[str]) -> str | None:
    """Return an element whose removal must touch no other, once every block is fixed."""
    return None if subject.kind.is_pool or "@shared" in subject.text else names[1]


def _released(estate: Estate, random: Random) -> list[str] | None:
    """A module's release, which a root module and a unit of other repositories call."""
    subject, names, others = new_subject(random), new_names(random), new_names(random)
    is_pinned, url = random.random() < 0.7, f"git::{(estate.top / 'lib').as_uri()}//modules/m"
    shop = call("first", f"{url}?ref=v1" if is_pinned else url, subject.assignments(names))
    files = {"lib/modules/m/main.tf": subject.module(), "shop/main.tf": _BACKEND + shop}
    callers = {"shop": ("shop", "main.tf", names)}
    if estate.terragrunt:
        files["live/a/terragrunt.hcl"] = _unit(f"{url}?ref=v1", subject.assignments(others))
        callers["live"] = ("live/a", "terragrunt.hcl", others)
    write_files(files | {"tfaudit.toml": f"sources = {json.dumps(['lib', *callers])}"}, estate.top)
    estate.commit("lib", "v1")
    for folder, _, _ in callers.values():
        estate.terraform(folder, "apply", "-auto-approve")
    if not estate.fix("lib", "--breaking", "--release", "v2", "--patch-dir", "."):
        return None
    for repo in callers:
        for patch in estate.top.glob(f"tfaudit-{repo}-*.patch"):
            estate.run(repo, "git", "apply", str(patch))
    faults = []
    if not is_pinned:
        try:
            early = estate.terraform("shop", "plan")
            faults += [f"before the release, the plan would {a} {at}" for at, a in early.items()]
        except TerraformFailed:
            pass  # The order of release counts on Terraform refusing it.
    estate.commit("lib", "v2")
    for folder, file, own in callers.values():
        faults += estate.faults(folder, file, _removable(subject, own))
    return faults


def _units(estate: Estate, random: Random) -> list[str] | None:
    """Two units of one repository that give its module different lists."""
    subject, lists = new_subject(random), {f"repo/{n}": new_names(random) for n in "ab"}
    files = {
        f"{folder}/terragrunt.hcl": _unit("../modules/m", subject.assignments(names))
        for folder, names in lists.items()
    }
    write_files(files | {"repo/modules/m/main.tf": subject.module()}, estate.top)
    for folder in lists:
        estate.terraform(folder, "apply", "-auto-approve")
    if not estate.fix("repo"):
        return None
    return [
        fault
        for folder, names in lists.items()
        for fault in estate.faults(folder, "terragrunt.hcl", _removable(subject, names))
    ]


def _from_dependency(estate: Estate, random: Random) -> list[str] | None:
    """A unit whose lists are the outputs of another."""
    subject, names = new_subject(random), new_names(random)
    inputs = "".join(f"  {name} = dependency.up.outputs.{name}\n" for name in subject.inputs)
    dependency = 'dependency "up" {\n  config_path = "../up"\n}\n\n'
    files = {
        "repo/up/terragrunt.hcl": LOCAL_STATE,
        "repo/up/main.tf": _published(subject, names),
        "repo/app/terragrunt.hcl": dependency + _unit("../modules/m", inputs),
        "repo/modules/m/main.tf": subject.module(),
    }
    write_files(files, estate.top)
    estate.run("repo/up", str(estate.terragrunt), "--non-interactive", "apply", "-auto-approve")
    estate.terraform("repo/app", "apply", "-auto-approve")
    if not estate.fix("repo", "--assume-defaults"):
        return None
    return [*estate.faults("repo/app", "", None)]


def _through_wrappers(estate: Estate, random: Random) -> list[str] | None:
    """A published module's list of IDs, which modules around it hand on from a root module."""
    names, depth = sorted(new_names(random)), random.randint(1, 3)
    variable = 'variable "subnet_ids" {\n  type = list(string)\n}\n\n'
    read = random.choice(["var.subnet_ids[count.index]", "element(var.subnet_ids, count.index)"])
    block = resource("net", "count = length(var.subnet_ids)", f"triggers_replace = {read}")
    files = {"terraform-modules/m0/main.tf": variable + block}
    for at in range(1, depth):
        inner = call("inner", f"../m{at - 1}", "  subnet_ids = var.subnet_ids\n")
        files[f"terraform-modules/m{at}/main.tf"] = variable + inner
    listed = "".join(f"    terraform_data.{name}.id,\n" for name in names)
    root = call("first", f"../m{depth - 1}", f"  subnet_ids = [\n{listed}  ]\n")
    files["terraform-modules/live/main.tf"] = _BACKEND + "".join(map(resource, names)) + root
    write_files(files, estate.top)
    estate.terraform(live := "terraform-modules/live", "apply", "-auto-approve")
    if not estate.fix("terraform-modules", "--breaking"):
        return None
    faults, path, removed = (
        [*estate.faults(live, "", None)],
        estate.top / live / "main.tf",
        names[1],
    )
    path.write_text(re.sub(rf"(?m)^.*terraform_data\.{removed}\.id.*\n", "", path.read_text()))
    return [*faults, *collateral(estate.terraform(live, "plan"), removed)]


def _out_of_sight(estate: Estate, random: Random) -> list[str] | None:
    """A published module whose caller the fix cannot see, and who upgrades as it is told to.

    The list is a field of an object, or its index is also a number and becomes the key of a map.
    """
    names, is_numbered = new_names(random), random.random() < 0.5
    listed = "var.names" if is_numbered else "var.settings.team.names"
    type_ = "list(string)" if is_numbered else "object({ team = object({ names = list(string) }) })"
    name = listed.split(".")[1]
    module = f'variable "{name}" {{\n  description = "Names"\n  type        = {type_}\n}}\n\n'
    number = random.choice(["count.index + 1", '"n${count.index}"']) if is_numbered else "0"
    read = f"triggers_replace = [{listed}[count.index], {number}]"
    module += resource("user", f"count = length({listed})", read)

    def write_caller(value: object, more: str = "") -> None:
        given = json.dumps(value if is_numbered else {"team": {"names": value}})
        root = call("first", "../lib/modules/m", f"  {name} = {given}\n")
        write_files({"app/main.tf": root + more}, estate.top)

    write_files({"lib/modules/m/main.tf": module}, estate.top)
    write_caller(names)
    estate.terraform("app", "apply", "-auto-approve")
    if not estate.fix("lib", "--breaking"):
        return None
    keyed = {str(at) if is_numbered else each: each for at, each in enumerate(names)}
    user = "module.first.terraform_data.user"
    moves = "".join(
        f'moved {{\n  from = {user}[{at}]\n  to   = {user}["{key}"]\n}}\n'
        for at, key in enumerate(keyed)
    )
    write_caller(keyed if is_numbered else names, moves)
    faults, removed = [*estate.faults("app", "", None)], [*keyed][1]
    del keyed[removed]
    write_caller(keyed if is_numbered else [*keyed], moves)
    if (plan := estate.terraform("app", "plan")) != {f'{user}["{removed}"]': "delete"}:
        faults.append(f"removing {removed} would plan {plan}")
    return faults


def _published(subject: Subject, names: list[str]) -> str:
    """Return a module whose outputs are the subject's inputs."""
    outputs = "".join(f'output "{n}" {{\n  value = local.{n}\n}}\n' for n in subject.inputs)
    return f"locals {{\n{subject.assignments(names)}}}\n{outputs}"


def _from_state(estate: Estate, random: Random) -> list[str] | None:
    """A root module that reads its lists from another's state, which may have moved on."""
    subject, names = new_subject(random), new_names(random)
    reader = 'data "terraform_remote_state" "up" {\n  backend = "local"\n'
    reader += '  config  = { path = "../up/terraform.tfstate" }\n}\n\n'
    text = subject.text.replace("@", "data.terraform_remote_state.up.outputs.")
    write_files({"app/main.tf": reader + text}, estate.top)

    def publish(elements: list[str]) -> None:
        write_files({"up/main.tf": _published(subject, elements)}, estate.top)
        estate.terraform("up", "apply", "-auto-approve")

    publish(names)
    estate.terraform("app", "apply", "-auto-approve")
    if is_lagging := random.random() < 0.3:
        publish([*names[1:], names[0]])
        estate.terraform("app", "apply", "-auto-approve", "-refresh-only")
        is_lagging = bool(estate.terraform("app", "plan"))
    if not estate.fix("app", "--state", "app/terraform.tfstate"):
        return None
    return ["a state that lags was fixed"] if is_lagging else [*estate.faults("app", "", None)]


def check_callers(terraform: str, terragrunt: str | None, seeds: range) -> bool:
    stages: dict[str, Callable[[Estate, Random], list[str] | None]] = {
        "releases for other repositories": _released,
        "lists from a state": _from_state,
        "lists of IDs through wrappers": _through_wrappers,
        "callers out of sight": _out_of_sight,
    }
    if terragrunt:
        stages |= {"pairs of units": _units, "lists from a dependency": _from_dependency}
    tally: Counter[str] = Counter()
    for name, stage in stages.items():
        for seed in seeds:
            with tempfile.TemporaryDirectory() as top:
                try:
                    faults = stage(Estate(Path(top).resolve(), terraform, terragrunt), Random(seed))
                except TerraformFailed as error:
                    faults = [f"failed: {error}"]
            tally.update({name: faults is not None, f"{name} faults": len(faults or ())})
            for fault in faults or ():
                print(f"seed {seed} of {name}: {fault}", flush=True)
        print(f"{len(seeds)} {name}: {tally[name]} fixed, {tally[f'{name} faults']} faults")
    return not any(tally[f"{name} faults"] for name in stages)
