"""Other tools on the same files. A timing is kept for as long as the tool and the commits stay."""

from __future__ import annotations

import hashlib
import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.bench.clones import Clone
from tools.bench.measure import measure

_PARSE = """
import pathlib, hcl2
for path in sorted(pathlib.Path().rglob("*.tf")):
    try:
        hcl2.loads(path.read_text(encoding="utf-8"))
    except Exception:
        pass  # It refuses some valid files. The time until then counts.
"""
_ARGUMENTS = {
    "checkov": ("-d", ".", "--framework", "terraform", "--skip-download", "--quiet", "--compact"),
    "tflint": ("--recursive",),
}
_FOUND_SOMETHING = (0, 1, 2)


@dataclass(frozen=True)
class Timing:
    tool: str
    cpu: float


@dataclass(frozen=True)
class Peers:
    """`record` is a JSON file of earlier timings, which holds only for one machine."""

    record: Path

    def hcl2(self, clones: Sequence[Clone]) -> Timing:
        tool = f"hcl2.loads {version('python-hcl2')}"
        return self._timed(tool, [sys.executable, "-c", _PARSE], clones, (0,))

    def scanner(self, name: str, clones: Sequence[Clone]) -> Timing | None:
        """None if it is not installed."""
        if shutil.which(name) is None:
            return None
        said = subprocess.check_output([*_offline(), name, "--version"], text=True)
        tool = f"{name} {said.splitlines()[0].split()[-1]}"
        return self._timed(tool, [*_offline(), name, *_ARGUMENTS[name]], clones, _FOUND_SOMETHING)

    def _timed(
        self, tool: str, command: list[str], clones: Sequence[Clone], success: Sequence[int]
    ) -> Timing:
        trees = " ".join(sorted(clone.git("rev-parse", "HEAD^{tree}") for clone in clones))
        key = f"{tool} on {hashlib.sha256(trees.encode()).hexdigest()[:12]}"
        if key not in self._recorded():
            with TemporaryDirectory() as folder:
                _check_out(clones, Path(folder))
                cpu = measure(command, Path(folder), success).cpu
            self.record.write_text(json.dumps(self._recorded() | {key: cpu}, indent=2))
        return Timing(tool, self._recorded()[key])

    def _recorded(self) -> dict[str, float]:
        return json.loads(self.record.read_text()) if self.record.exists() else {}


def _check_out(clones: Sequence[Clone], folder: Path) -> None:
    """Without hidden files: a repository's settings for a scanner can name code for it to run."""
    for clone in clones:
        for path, content in clone.files().items():
            target = folder / clone.name / path
            if not target.name.startswith("."):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content)


@cache
def _offline() -> tuple[str, ...]:
    """What runs a command without a network, where the system has it."""
    prefix = ("unshare", "--net") if _succeeds("unshare", "--net", "true") else ()
    as_user = ("unshare", "--net", "--map-root-user")
    return prefix or (as_user if _succeeds(*as_user, "true") else ())


def _succeeds(*command: str) -> bool:
    found = shutil.which(command[0]) is not None
    return found and subprocess.run(command, capture_output=True).returncode == 0
