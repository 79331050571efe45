"""The moves for generated edits, made for real: `--write`, its script, and a plan either side."""

from __future__ import annotations

import contextlib
import io
import json
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pipeline.cli import main
from tools.oracle.cases import Actions, Case, generate
from tools.oracle.terraform import QUIET, write_files

_NO_CHANGE = (["no-op"], ["read"])


class _Root:
    """One case in a folder of its own, since a script names its instances from the root."""

    def __init__(self, binary: str, folder: Path) -> None:
        self._binary, self.folder = binary, folder
        # Scripts call `terraform` unless the source says otherwise.
        tools = folder.parent / "bin"
        tools.mkdir(exist_ok=True)
        if not (tools / "terraform").exists():
            (tools / "terraform").symlink_to(binary)
        path = f"{tools}{os.pathsep}{os.environ['PATH']}"
        self._environment = os.environ | QUIET | {"TF_VAR_hidden": "env", "PATH": path}

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self._environment,
            capture_output=True,
            text=True,
            check=False,
        )

    def succeeds(self, *arguments: str) -> bool:
        return not self.run(self._binary, *arguments).returncode

    def plan(self) -> Actions | None:
        """None if it is refused."""
        if not self.succeeds("plan", "-refresh=false", "-parallelism=1", "-out=plan.bin"):
            return None
        shown = json.loads(self.run(self._binary, "show", "-json", "plan.bin").stdout)
        changes = (
            (c["address"], c["change"]["actions"]) for c in shown.get("resource_changes", ())
        )
        return {
            address: "replace" if len(actions) == 2 else actions[0]
            for address, actions in changes
            if actions not in _NO_CHANGE
        }

    def state(self) -> bytes:
        return (self.folder / "terraform.tfstate").read_bytes()


def check_moves(binary: str, seeds: Iterable[int], keep: Path | None = None) -> bool:
    tally: Counter[str] = Counter()
    for case in map(generate, seeds):
        with tempfile.TemporaryDirectory() as folder:
            fault = _fault(binary, case, Path(folder), tally)
        if fault:
            tally["faults"] += 1
            print(f"seed {case.seed}: {fault}")
        if fault and keep:
            write_files(case.before, keep / f"moves-{case.seed}" / "before")
            write_files(case.after, keep / f"moves-{case.seed}" / "after")
    print(
        f"{tally['edits']} edits, {tally['run']} with moves that were run ({tally['scripts']} "
        f"scripts, {tally['blocks']} moved blocks): {tally['without']} changes became "
        f"{tally['with']}, {tally['faults']} faults; {tally['refused']} left out as refused"
    )
    return not tally["faults"]


def _fault(binary: str, case: Case, folder: Path, tally: Counter[str]) -> str | None:
    old, new = _Root(binary, folder / "before"), _Root(binary, folder / "after")
    write_files(case.before, old.folder)
    write_files(case.after, new.folder)
    tally["edits"] += 1
    if not _moves(old.folder, new.folder)["moves"]:
        return None
    is_applied = old.succeeds("get") and old.succeeds("apply", "-auto-approve", "-parallelism=1")
    if is_applied:
        shutil.copy(old.folder / "terraform.tfstate", new.folder)
    if not is_applied or not new.succeeds("get") or (without := new.plan()) is None:
        tally["refused"] += 1
        return None
    offered = _moves(old.folder, new.folder, "--write")
    tally.update(run=1, blocks=len(offered["moved_blocks"]))
    for script in new.folder.glob("*.sh"):
        tally["scripts"] += 1
        if (done := new.run("sh", script.name)).returncode:
            return f"the script fails: {done.stderr.strip()[-300:]}"
        moved = new.state()
        if new.run("sh", script.name).returncode or new.state() != moved:
            return "a second run of the script is not harmless"
    if (real := new.plan()) is None:
        return "the plan is refused after the moves"
    tally.update({"without": len(without), "with": len(real)})
    return _worsening(without, real) or _misprediction(offered["plans"][0]["with"], real)


def _moves(before: Path, after: Path, *options: str) -> dict[str, Any]:
    output = io.StringIO()
    with (
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(io.StringIO()),
        contextlib.suppress(SystemExit),
    ):
        main(["moves", str(before), str(after), "--format", "json", *options])
    return dict(json.loads(output.getvalue()))


def _worsening(without: Actions, real: Actions) -> str | None:
    was, now = Counter(without.values()), Counter(real.values())
    spared = max(0, was["delete"] - now["delete"])
    if len(real) > len(without) or now["replace"] > was["replace"] + spared:
        return f"the plan gets worse: {dict(was)} becomes {dict(now)}"
    return None


def _misprediction(predicted: dict[str, Any], real: Actions) -> str | None:
    now = Counter(real.values())
    totals = now["create"] + now["replace"], now["update"], now["delete"] + now["replace"]
    said = predicted["add"], predicted["change"], predicted["destroy"]
    if not predicted["unknown"] and said != totals:
        return f"the plan with the moves has the totals {totals}, not {said}"
    return None
