"""Phrases that several reports share."""

from __future__ import annotations

import shlex
from datetime import date

from pipeline.report.records import Audit, Finding

_FIX_FLAGS = ("--assume-defaults", "--state-mv")


def counted(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun[:-1]}ies" if noun.endswith("ry") else f"{number:,} {noun}s"


def day(when: date) -> str:
    return f"{when.day} {when:%B %Y}"


def place(path: str | None, line: int | None) -> str:
    return f"{path}:{line}" if path and line else path or ""


def fix_command(audit: Audit, finding: Finding) -> str | None:
    """To be run at the top of the finding's repository."""
    if finding.fix_status not in ("available", "needs flag"):
        return None
    # Only the folder may be written to, and moved blocks can belong in the module's callers.
    folder = "." if audit.callers.get(finding.fingerprint) else finding.module_dir
    folder = f"./{folder}" if folder.startswith("-") else folder
    flags = [flag for flag in _FIX_FLAGS if flag in (finding.fix_note or "")]
    return shlex.join(["tfaudit", "fix", folder, "--address", finding.address, *flags])
