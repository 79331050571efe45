"""The files in the reports folder, and how each is replaced."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from pipeline.errors import UserError
from pipeline.files import write_atomically
from pipeline.report import digests
from pipeline.report.changes import changes_markdown
from pipeline.report.exports import findings_csv, findings_json
from pipeline.report.markdown import findings_markdown
from pipeline.report.page import index_html
from pipeline.report.records import Audit
from pipeline.report.sarif import OPENING, sarif_log, sarif_runs

FORMATS: dict[str, Callable[[Audit], str]] = {
    "index.html": index_html,
    "changes.md": changes_markdown,
    "findings.md": findings_markdown,
    "findings.csv": findings_csv,
    "findings.json": findings_json,
}


def write_all(audit: Audit, folder: Path, reports_url: str | None = None) -> None:
    for name, render in FORMATS.items():
        write_file(folder / name, render(audit).encode())
    _write_sarif(audit, folder)
    _write_digests(audit, folder / "owners", reports_url)


def _write_digests(audit: Audit, folder: Path, reports_url: str | None) -> None:
    files = digests.digest_files(audit, reports_url)
    for path in folder.glob("*.md"):
        if path.name not in files:
            _remove_if_ours(path, digests.OPENING)
    for name, text in files.items():
        write_file(folder / name, text.encode())


def _write_sarif(audit: Audit, folder: Path) -> None:
    runs = sarif_runs(audit)
    write_file(folder / "findings.sarif", sarif_log(runs.values()).encode())
    # Code scanning takes one repository at a time, and closes each alert that an upload lacks.
    # So a repository that could not be read gets no file.
    files = {
        folder / "sarif" / f"{quote(name).replace('/', '+')}.sarif": run
        for name, run in runs.items()
        if audit.repos[name].status == "ok"
    }
    for path in (folder / "sarif").glob("*.sarif"):
        if path not in files:
            _remove_if_ours(path, OPENING)
    for path, run in files.items():
        write_file(path, sarif_log([run]).encode())


def _remove_if_ours(path: Path, opening: str) -> None:
    try:
        if path.is_file() and path.read_bytes().startswith(opening.encode()):
            path.unlink()
    except OSError as error:
        raise UserError(f"cannot remove the outdated {path}: {error.strerror}") from None


def write_file(path: Path, content: bytes) -> None:
    """Replace one report, or raise UserError with the reason why it cannot be written."""
    try:
        write_atomically(path, content)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
