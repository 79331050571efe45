"""Rewrites reports/sample/ from the example organisation, audited on a fixed day."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from pipeline import cli

DAY = "2026-11-16"
FILES = ("findings.md", "findings.csv", "changes.md", "owners/@example+data.md")
FOLDER = Path(__file__).resolve().parents[1] / "reports" / "sample"


@contextmanager
def example_reports() -> Iterator[Path]:
    """Yield a temporary folder with the reports."""
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        with suppress(SystemExit):
            cli.main(["demo"], now=datetime.fromisoformat(f"{DAY}T12:00:00Z"))
        yield Path(scratch, "reports")


def main() -> None:
    with example_reports() as reports:
        for name in FILES:
            (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(reports / name, FOLDER / name)


if __name__ == "__main__":
    main()
