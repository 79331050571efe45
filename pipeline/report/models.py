"""Runs the models that every report shares: those in sql/reporting/."""

from __future__ import annotations

from collections.abc import Iterable

from pipeline import bundled
from pipeline.warehouse.database import Database, execute
from pipeline.warehouse.models import read_model, upstream


def build_report_models(database: Database, names: Iterable[str], *folders: str) -> None:
    """Make the named models as temporary tables.

    The further `folders` of sql/ say which run is reported: they hold `reported_run` and
    `reported_findings`.
    """
    paths = (p for folder in ("reporting", *folders) for p in (bundled.SQL / folder).glob("*.sql"))
    models = {path.stem: read_model(database, path) for path in paths}
    for model in upstream(models, names):
        execute(database, f"CREATE TEMPORARY TABLE {model.name} AS {model.sql}")
