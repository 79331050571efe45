"""Real applies and plans. Cases run side by side, as sibling modules of one root."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from tools.oracle.cases import Actions
from tools.oracle.model import Files

QUIET = {"CHECKPOINT_DISABLE": "1", "TF_INPUT": "0", "TF_IN_AUTOMATION": "1"}

_CASE = re.compile(r"\bcase_(\d+)\b")
_NO_CHANGE = (["no-op"], ["read"])


class TerraformFailed(Exception):
    """The binary failed for a reason that is no one case's fault."""


class Batch:
    """`refused` holds the error of each case that Terraform would not apply or plan."""

    def __init__(self, binary: str, folder: Path) -> None:
        self._binary = binary
        self._folder = folder
        self.refused: dict[int, str] = {}

    def apply(self, cases: Mapping[int, Files]) -> None:
        self._run_on(cases, "apply", "-auto-approve")

    def plan(self, cases: Mapping[int, Files]) -> dict[int, Actions]:
        """Against what was last applied. Refused cases are left out."""
        self._run_on(cases, "plan", "-refresh=false", "-out=plan.bin")
        shown = json.loads(self._call("show", "-json", "plan.bin").stdout)
        plans: dict[int, Actions] = {seed: {} for seed in cases if seed not in self.refused}
        for change in shown.get("resource_changes", ()):
            _, name, address = change["address"].split(".", 2)
            actions = change["change"]["actions"]
            if (seed := int(name.removeprefix("case_"))) in plans and actions not in _NO_CHANGE:
                plans[seed][address] = "replace" if len(actions) == 2 else actions[0]
        return plans

    def _run_on(self, cases: Mapping[int, Files], *command: str) -> None:
        while True:
            self._write({seed: files for seed, files in cases.items() if seed not in self.refused})
            done = self._call("init", "-json")
            if not done.returncode:
                # In parallel, Terraform 1.15 now and then crashes on a data race of its own.
                done = self._call(*command, "-json", "-parallelism=1")
            if not done.returncode:
                return
            blamed = _blame(done.stdout)
            if blamed.keys() <= self.refused.keys():
                raise TerraformFailed(done.stderr or done.stdout[-2000:])
            self.refused |= blamed

    def _write(self, cases: Mapping[int, Files]) -> None:
        for old in self._folder.glob("case_*"):
            shutil.rmtree(old)
        calls = []
        for seed, files in cases.items():
            name = f"case_{seed}"
            calls.append(f'module "{name}" {{\n  source = "./{name}"\n  hidden = "env"\n}}\n')
            write_files(files, self._folder / name)
        write_files({"main.tf": "".join(calls)}, self._folder)

    def _call(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self._binary, *arguments],
            cwd=self._folder,
            env=os.environ | QUIET,
            capture_output=True,
            text=True,
            check=False,
        )


def write_files(files: Files, folder: Path) -> None:
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def _blame(output: str) -> dict[int, str]:
    blamed = {}
    for line in output.splitlines():
        event = json.loads(line) if line.startswith("{") else {}
        if event.get("@level") == "error" and (found := _CASE.search(line)):
            blamed[int(found[1])] = event["@message"]
    return blamed
