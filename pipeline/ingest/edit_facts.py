"""The facts of the part of a repository that an edit reaches, for `diff --fail-on SEVERITY`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from pipeline.analysis.module_groups import ModuleGroup
from pipeline.analysis.project import Project
from pipeline.config import Config
from pipeline.ingest.extract import extract
from pipeline.ingest.store import Ingest, Store, combine, last_ingest
from pipeline.watchdog import watchdog


def ingest_groups(
    config: Config, project: Project, groups: Sequence[ModuleGroup], data_dir: Path
) -> Ingest:
    """Store the facts of these groups alone in an empty data directory, and return them."""
    watched = watchdog(config, "auditing what the edit reaches")
    frames = combine(watched.collect(extract(project, group) for group in groups))
    frames["repos"] = pl.DataFrame({"repo": [project.tree.repo], "status": ["ok"]})
    store = Store(data_dir)
    store.publish([store.save("edit", "", frames)], (), "", None, None)
    facts = last_ingest(data_dir)
    assert facts is not None
    return facts
