"""Builds a rule that the user wrote, and holds it to the documented contract."""

from __future__ import annotations

import duckdb

from pipeline import bundled
from pipeline.warehouse.database import (
    Database,
    column_names,
    execute,
    identifier,
    table_names,
)
from pipeline.warehouse.models import Model, ModelError, build_model

_REQUIRED = ("repo", "path", "line", "address", "message")
_OPTIONAL = (
    "module_dir",
    "discriminator",
    "severity",
    "confidence",
    "advice",
    "expression",
    "repetition_id",
)
_SCRIPTS = bundled.SQL / "custom_rules"


def build_custom_rule(database: Database, rule: Model) -> None:
    published = table_names(database, published=True)
    if unknown := sorted(rule.reads.difference(published)):
        raise ModelError(
            f"{rule.path}: there is no published table {unknown[0]}; see docs/tables.md"
        )
    build_model(database, rule)
    table = identifier(rule.name)
    _check_columns(rule, [name.lower() for name in column_names(database, table)])
    blanks = ", ".join(f"NULL AS {name}" for name in _OPTIONAL)
    try:
        execute(
            database,
            f"CREATE OR REPLACE TABLE custom_rows AS FROM {table} "
            f"UNION ALL BY NAME SELECT {blanks} WHERE false",
        )
        defaults = (_SCRIPTS / "defaults.sql").read_text(encoding="utf-8")
        advice = rule.description or f"See {rule.path.name}."
        execute(database, f"CREATE OR REPLACE TABLE custom_rows AS {defaults}", [advice])
        faults = execute(database, (_SCRIPTS / "faults.sql").read_text(encoding="utf-8"))
    except duckdb.Error as error:
        raise ModelError(f"{rule.path}: {str(error).splitlines()[0]}") from None
    if faults:
        raise ModelError(f"{rule.path}: {faults[0][0]}")
    execute(database, f"DROP TABLE {table}; ALTER TABLE custom_rows RENAME TO {table}")


def _check_columns(rule: Model, columns: list[str]) -> None:
    if missing := [name for name in _REQUIRED if name not in columns]:
        raise ModelError(f"{rule.path}: the rule must return a column {', '.join(missing)}")
    if extra := [name for name in columns if name not in _REQUIRED + _OPTIONAL]:
        raise ModelError(
            f"{rule.path}: unknown column {extra[0]}; a rule returns {', '.join(_REQUIRED)}, "
            f"and may return {', '.join(_OPTIONAL)}"
        )
