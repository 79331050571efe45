"""The files in the reports folder, and how each is replaced."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from pipeline.errors import UserError
from pipeline.report.exports import findings_csv, findings_json
from pipeline.report.markdown import findings_markdown
from pipeline.report.records import Audit

FORMATS: dict[str, Callable[[Audit], str]] = {
    "findings.md": findings_markdown,
    "findings.csv": findings_csv,
    "findings.json": findings_json,
}


def write_all(audit: Audit, folder: Path) -> None:
    for name, render in FORMATS.items():
        write_file(folder / name, render(audit).encode())


def write_file(path: Path, content: bytes) -> None:
    """In one step, so that neither a web server nor a killed run shows half a report."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
