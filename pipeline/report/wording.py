"""Phrases that several reports share."""

from __future__ import annotations

import shlex
from datetime import date

from pipeline.report.records import Finding


def counted(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun[:-1]}ies" if noun.endswith("ry") else f"{number:,} {noun}s"


def day(when: date) -> str:
    return f"{when.day} {when:%B %Y}"


def place(path: str | None, line: int | None) -> str:
    return f"{path}:{line}" if path and line else path or ""


def fix_command(finding: Finding) -> str | None:
    """To be run at the top of the finding's repository."""
    flags = {"available": "", "needs flag": " --assume-defaults"}.get(finding.fix_status or "")
    if flags is None:
        return None
    folder = finding.module_dir
    return f"tfaudit fix {shlex.quote(f'./{folder}' if folder.startswith('-') else folder)}{flags}"
