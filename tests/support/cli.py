"""Drives the command line.

audit = Audit(tmp_path)                      # or the `audit` fixture
audit.configure('[severity]\\nindex-drift = "high"')
audit.run(repo, on="2026-03-01")             # asserts status 0 unless given another
audit.rows("SELECT address FROM findings")   # tuples; `audit.objects` gives dicts

`tfaudit(...)` runs any command in this process, which saves a second of imports.
`command(...)` is the argument list for a process of its own.
"""

import io
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import pytest

from pipeline.cli import main
from pipeline.warehouse.reader import run_query
from tests.support.git import write_files

PROJECT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str


def tfaudit(*arguments, cwd=".", on=None):
    """`on` sets the clock to noon (UTC) of a day such as "2026-03-01"."""
    now = datetime.fromisoformat(str(on)).replace(hour=12, tzinfo=UTC) if on else None
    out, err = io.StringIO(), io.StringIO()
    with chdir(cwd), redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as end:
        main([str(argument) for argument in arguments], now=now)
    return Result(int(end.value.code or 0), out.getvalue(), err.getvalue())


def command(*arguments, prelude=""):
    """`prelude` is Python that runs first."""
    script = f"import sys\nsys.path.insert(0, {str(PROJECT)!r})\n{prelude}\n"
    script += "from pipeline.cli import main\nmain()"
    return [sys.executable, "-c", script, *map(str, arguments)]


class Audit:
    """A folder from which tfaudit is run with its default data and report folders."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = self.folder / ".tfaudit"
        self.warehouse = self.data_dir / "audit.duckdb"
        self.reports = self.folder / "reports"

    def configure(self, text):
        (self.folder / "tfaudit.toml").write_text(text)

    def call(self, *arguments, on=None, status=0):
        result = tfaudit(*arguments, cwd=self.folder, on=on)
        assert result.status == status, result.stderr
        return result

    def run(self, *arguments, on=None, status=0):
        return self.call("run", *arguments, on=on, status=status)

    def rows(self, query):
        return run_query(self.warehouse, query)[1]

    def objects(self, query):
        columns, rows = run_query(self.warehouse, query)
        return [dict(zip(columns, row, strict=True)) for row in rows]


def audit_of(tmp_path_factory, files, *flags):
    """Return the audit of one repository that has these files."""
    repo = tmp_path_factory.mktemp("repo")
    write_files(repo, files)
    audit = Audit(tmp_path_factory.mktemp("audit"))
    audit.run(repo, *flags)
    return audit
