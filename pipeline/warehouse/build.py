"""One build of the warehouse: load, model, record history, check, publish."""

from __future__ import annotations

from collections.abc import Iterator, Set
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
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
from pipeline.warehouse.publish import (
    NEXT_FILE,
    attach_next,
    publish,
    replacing,
    reuse_tables,
    scratch_folder,
    write_next,
)
from pipeline.warehouse.standing import StandingCache, StandingTables

_PROVIDER_TABLES = (
    "provider_types",
    "provider_arguments",
    "provider_import_formats",
    "provider_import_patterns",
)
# By the catalogue's digest. The demo and the gate build several warehouses.
_PROVIDER_FRAMES: dict[str, dict[str, pl.DataFrame]] = {}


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
        build = _Build(database, run, scratch, target)
        cache = StandingCache(run.config.data_dir / "cache" / "tables", build.standing_key())
        # A backdated run empties the tables of the present, so it neither uses nor keeps any.
        is_reused = not run.backdated and cache.copy_to(scratch / NEXT_FILE)
        attach_next(database, scratch)
        if is_reused:
            build.reuse_standing()
        else:
            build.load(build.deferred)
        forbid_files(database)
        history.record(database, build.models)
        build.models(*run.project.models)
        run_checks(database)
        yield database
        if run.backdated:
            history.keep_current_tables(database, build.history_tables)
        with replacing(target):
            write_next(database, build.standing_names & build.standing.wanted)
            if not (is_reused or run.backdated):
                cache.save(scratch / NEXT_FILE)
            publish(database, scratch, target)


def write_findings(run: BuildInputs, target: Path) -> None:
    """Write a database with only the table `findings`, as of a run without a history."""
    with closing(connect()) as database:
        build = _Build(database, run, target.parent, target)
        build.load(build.deferred)
        execute(database, f"ATTACH {literal(target)} AS written")
        forbid_files(database)
        history.record(database, build.models)
        build.models("findings")
        execute(database, "CREATE TABLE written.findings AS FROM findings")


class _Build:
    """The tables of one build.

    The inputs that only standing models need are `deferred`, since these may be there already.
    """

    def __init__(
        self, database: Database, run: BuildInputs, scratch: Path, published: Path
    ) -> None:
        """Restore the history from `published`, and begin a run in it."""
        self._database, self._run = database, run
        self._catalogue = Catalogue(run.config.provider_schemas)
        self._built: set[str] = set()
        execute(database, f"SET temp_directory = {literal(scratch / 'spill')}")
        # On the long expressions of the wording models it takes far longer than it saves.
        execute(database, "SET disabled_optimizers = 'common_subexpressions'")
        self.history_tables = history.restore(database, published, scratch)
        loading.create_tables(database)
        inputs = set(table_names(database)) - {*self.history_tables, "this_run"}
        self.standing = StandingTables.of(run.project, inputs)
        self.deferred = {*_PROVIDER_TABLES, *(run.facts.files.keys() - self.standing.wanted)}
        self.standing_names = self.standing.models | self.deferred
        self._loaded = inputs - self.deferred
        self.load(run.facts.files.keys() - self.deferred)
        _load_settings(database, run)
        _refuse_empty_start(database, run)
        history.begin(database, self.models)

    def load(self, tables: Set[str]) -> None:
        """Fill these tables of facts and of the provider catalogue."""
        for table in sorted(tables):
            if table in _PROVIDER_TABLES:
                loading.load_frame(self._database, table, _providers(self._catalogue)[table])
            else:
                loading.load_parquet(self._database, table, self._run.facts.files[table])

    def standing_key(self) -> str:
        facts = self._run.facts
        files = {table: facts.files[table] for table in sorted(self.deferred & facts.files.keys())}
        counts = {table: len(paths) for table, paths in files.items()}
        heading = repr((facts.extractor, self._catalogue.digest, counts)).encode()
        contents = (path.read_bytes() for paths in files.values() for path in paths)
        return self.standing.key(self._database, self._loaded, chain([heading], contents))

    def reuse_standing(self) -> None:
        reuse_tables(self._database, self.standing_names)
        self._built |= self.standing.models

    def models(self, *names: str) -> None:
        """Make these models and all that they read, unless they are made."""
        project = self._run.project
        for model in upstream(project.models, names):
            if model.name not in self._built:
                builder = build_custom_rule if model.name in project.custom else build_model
                builder(self._database, model)
                self._built.add(model.name)


def _load_settings(database: Database, run: BuildInputs) -> None:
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
    patterns = "SELECT string_agg('(?:' || pattern || ')', '|') FROM config_production_patterns"
    execute(database, f"SET VARIABLE production = ({patterns} WHERE NOT negated)")
    execute(database, f"SET VARIABLE not_production = ({patterns} WHERE negated)")


def _providers(catalogue: Catalogue) -> dict[str, pl.DataFrame]:
    if catalogue.digest not in _PROVIDER_FRAMES:
        _PROVIDER_FRAMES[catalogue.digest] = provider_frames(catalogue)
    return _PROVIDER_FRAMES[catalogue.digest]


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
