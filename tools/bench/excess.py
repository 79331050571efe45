"""Input that is past the limits of docs/limits.md."""

from __future__ import annotations

import os
from pathlib import Path

_RESOURCE = 'resource "terraform_data" "x" {{\n  count = {}\n  input = {}\n}}\n'
_CALL = 'module "x" {{\n  source = "./inner"\n  count  = 10000\n  name   = "{}"\n}}\n'
_INNER = 'variable "name" {}\n' + _RESOURCE.format(10_000, "var.name")
_SMALL = {"main.tf": _RESOURCE.format(1, 0)}
_EDITS = {
    "a count of 10,000 within another": [
        {"main.tf": _CALL.format(name), "inner/main.tf": _INNER} for name in ("old", "new")
    ],
    "a count of a billion": [_SMALL, {"main.tf": _RESOURCE.format(10**9, 0)}],
    "100,000 nested brackets": [
        _SMALL,
        {"main.tf": _RESOURCE.format(1, "[" * 100_000 + "]" * 100_000)},
    ],
    "a file of 6 MB": [_SMALL, {"main.tf": _RESOURCE.format(1, f"[{'0, ' * 2_000_000}]")}],
}


def excessive_diffs(folder: Path) -> dict[str, list[str | Path]]:
    """Write each input, and return its description with the arguments of `diff`."""
    diffs: dict[str, list[str | Path]] = {
        name: [_write(folder / f"{number}.{at}", files) for at, files in enumerate(sides)]
        for number, (name, sides) in enumerate(_EDITS.items())
    }
    root, state = _write(folder / "root", _SMALL), folder / "terraform.tfstate"
    state.write_text("{")
    os.truncate(state, 300_000_000)
    return diffs | {"a state of 300 MB": [root, root, "--state", state]}


def _write(folder: Path, files: dict[str, str]) -> Path:
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder
