"""The findings that an edit brings, from an audit of each side that is then thrown away."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pipeline import bundled
from pipeline.config import Config
from pipeline.ingest.store import Ingest
from pipeline.warehouse.build import BuildInputs, write_findings
from pipeline.warehouse.database import WAREHOUSE_FILE, Database, connect, execute, literal
from pipeline.warehouse.project import read_project

IngestInto = Callable[[Path], Ingest]
"""Stores the facts of one side of the edit in a data directory."""


def brought_findings(
    config: Config,
    before: IngestInto | None,
    after: IngestInto,
    severities: Sequence[str],
    now: datetime,
) -> list[tuple[Any, ...]]:
    """Return the rows of `brought_findings.sql`. `before` is None where all the code is new."""
    query = (bundled.SQL / "gate" / "brought_findings.sql").read_text(encoding="utf-8")
    with TemporaryDirectory(prefix="tfaudit-") as scratch, closing(connect()) as database:
        _audit(database, "after", after, config, Path(scratch), now)
        execute(database, "CREATE TABLE findings_before AS FROM findings_after LIMIT 0")
        found = execute(database, query, {"severities": severities})
        # Most edits reach no such finding at all, and then what was there before does not matter.
        if found and before:
            _audit(database, "before", before, config, Path(scratch), now)
            found = execute(database, query, {"severities": severities})
    return found


def _audit(
    database: Database, side: str, ingest: IngestInto, config: Config, scratch: Path, now: datetime
) -> None:
    """Copy the findings of one side into the table `findings_SIDE`."""
    data_dir = scratch / side
    config = config.model_copy(update={"data_dir": data_dir})
    run = BuildInputs(config, read_project(config), ingest(data_dir), now)
    write_findings(run, data_dir / WAREHOUSE_FILE)
    execute(
        database,
        f"ATTACH {literal(data_dir / WAREHOUSE_FILE)} AS audited (READ_ONLY); "
        f"CREATE OR REPLACE TABLE findings_{side} AS FROM audited.findings; DETACH audited",
    )
