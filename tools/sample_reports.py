"""Rewrites reports/sample/ from the example organisation, audited on a fixed day."""

from __future__ import annotations

import shutil
import tempfile
from contextlib import chdir, suppress
from datetime import datetime
from pathlib import Path

from pipeline import cli

DAY = "2026-11-16"
FILES = ("findings.md", "findings.csv", "changes.md")
FOLDER = Path(__file__).resolve().parents[1] / "reports" / "sample"


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        with suppress(SystemExit):
            cli.main(["demo"], now=datetime.fromisoformat(f"{DAY}T12:00:00Z"))
        for name in FILES:
            shutil.copy(Path("reports", name), FOLDER)


if __name__ == "__main__":
    main()
