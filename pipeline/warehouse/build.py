"""One build of the warehouse: load, model, record history, check, publish."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import polars as pl

from pipeline import __version__
from pipeline.config import Config
from pipeline.errors import UserError
from pipeline.ingest.provider_frames import provider_frames
from pipeline.ingest.store import Ingest
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.warehouse import history, loading
from pipeline.warehouse.checks import run_checks
from pipeline.warehouse.config_tables import config_rows
from pipeline.warehouse.custom_rules import build_custom_rule
from pipeline.warehouse.database import (
    WAREHOUSE_FILE,
    Database,
    connect,
    execute,
    forbid_files,
    literal,
    table_names,
)
from pipeline.warehouse.models import build_model, upstream
from pipeline.warehouse.project import SqlProject
from pipeline.warehouse.publish import attach_next, publish, scratch_folder


@dataclass(frozen=True)
class BuildInputs:
    config: Config
    project: SqlProject
    facts: Ingest
    started_at: datetime
    accept_unread: bool = False

    @property
    def backdated(self) -> bool:
        return self.facts.as_of is not None


@contextmanager
def build_warehouse(run: BuildInputs) -> Iterator[Database]:
    """Yield the checked build, private tables and all, then publish it unless the body raises.

    The caller holds the run lock.
    """
    target = run.config.data_dir / WAREHOUSE_FILE
    with scratch_folder(run.config.data_dir) as scratch, closing(connect()) as database:
        execute(database, f"SET temp_directory = {literal(scratch / 'spill')}")
        history_tables = history.restore(database, target, scratch)
        _load(database, run)
        _refuse_empty_start(database, run)
        attach_next(database, scratch)
        forbid_files(database)
        _model(database, run.project)
        run_checks(database)
        yield database
        if run.backdated:
            history.keep_current_tables(database, history_tables)
        publish(database, scratch, target)


def _load(database: Database, run: BuildInputs) -> None:
    loading.create_tables(database)
    for table, files in run.facts.files.items():
        loading.load_parquet(database, table, files)
    for table, frame in _providers(run.config.provider_schemas).items():
        loading.load_frame(database, table, frame)
    for table, rows in config_rows(run.config).items():
        loading.load_rows(database, table, rows)
    digests = run.project.rule_digests(f"{run.facts.extractor} {run.config.environments}").items()
    loading.load_rows(database, "rule_digests", ({"rule": r, "digest": d} for r, d in digests))
    started_at = run.started_at.astimezone(UTC).replace(tzinfo=None, microsecond=0)
    this_run = {
        "as_of": run.facts.as_of or started_at.date(),
        "backdated": run.backdated,
        "started_at": started_at,
        "tool_version": __version__,
        "ingest_id": run.facts.ingest_id,
        "accepts_unread": run.accept_unread,
    }
    loading.load_rows(database, "this_run", [this_run])
    execute(database, "SET VARIABLE history_since = ?::DATE", [run.facts.history_since])


def _providers(schema_files: Sequence[Path]) -> dict[str, pl.DataFrame]:
    return provider_frames(Catalogue(schema_files)) if schema_files else _shipped_providers()


@cache
def _shipped_providers() -> dict[str, pl.DataFrame]:
    """Return the shipped catalogue as tables, cached: the demo builds five warehouses."""
    return provider_frames(Catalogue())


def _refuse_empty_start(database: Database, run: BuildInputs) -> None:
    """Refuse a first run that found no files.

    Once there is a history, the last file going away is a change worth recording.
    """
    query = """
        SELECT 1 FROM files UNION ALL SELECT 1 FROM runs
        UNION ALL SELECT 1 FROM repos WHERE status = 'failed' LIMIT 1
    """
    if not run.backdated and not execute(database, query):
        raise UserError("nothing to audit: the sources hold no Terraform files")


def _model(database: Database, project: SqlProject) -> None:
    def build(*names: str) -> None:
        built = set(table_names(database))
        for model in upstream(project.models, names):
            if model.name not in built:
                builder = build_custom_rule if model.name in project.custom else build_model
                builder(database, model)

    history.record(database, build)
    build(*project.models)
