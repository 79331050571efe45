"""Models: files of one SELECT each, built as tables in the order their references imply."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import takewhile
from pathlib import Path
from typing import Any

import duckdb

from pipeline.errors import UserError
from pipeline.warehouse.database import Database, execute, identifier, literal

_COLUMN_COMMENT = re.compile(r" ([a-z_][a-z0-9_]*): (.*)")


class ModelError(UserError):
    """A SQL file is wrong. The message starts with its path."""


@dataclass(frozen=True)
class Model:
    """One SELECT that makes a table. It is published if its leading comment describes columns."""

    name: str
    path: Path
    sql: str
    reads: frozenset[str]
    description: str
    columns: Mapping[str, str]


def read_model(database: Database, path: Path) -> Model:
    try:
        sql = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ModelError(f"{path}: not UTF-8 text ({error.reason})") from None
    description, columns = read_header(sql)
    reads = frozenset(_tables_read(_parse(database, path, sql), frozenset()))
    return Model(path.stem, path, sql, reads, description, columns)


def read_header(sql: str) -> tuple[str, dict[str, str]]:
    """Return the leading comment: a description, then `column: text` lines, indented to go on."""
    description: list[str] = []
    columns: dict[str, list[str]] = {}
    current = description
    for line in takewhile(lambda line: line.startswith("--"), sql.lstrip().splitlines()):
        text = line.removeprefix("--")
        if column := _COLUMN_COMMENT.fullmatch(text):
            current, text = columns.setdefault(column[1], []), column[2]
        elif not text.startswith("  "):
            current = description
        current.extend(text.split())
    return " ".join(description), {name: " ".join(words) for name, words in columns.items()}


def _parse(database: Database, path: Path, sql: str) -> Any:
    [(text,)] = execute(database, "SELECT json_serialize_sql(?)", [sql])
    tree = json.loads(text)
    if tree["error"] and tree["error_type"] == "parser":
        line = sql.encode()[: int(tree.get("position", 0))].count(b"\n") + 1
        raise ModelError(f"{path}:{line}: {tree['error_message']}")
    if tree["error"] or len(tree["statements"]) != 1:
        raise ModelError(f"{path}: must hold exactly one SELECT statement")
    return tree["statements"]


def _tables_read(node: Any, local: frozenset[str]) -> Iterator[str]:
    if isinstance(node, list):
        for child in node:
            yield from _tables_read(child, local)
    elif isinstance(node, dict):
        if node.get("type") == "BASE_TABLE" and node["table_name"].lower() not in local:
            yield node["table_name"].lower()
        if node.get("type") == "RECURSIVE_CTE_NODE":
            local |= {node["cte_name"].lower()}
        # A CTE hides a table of its name from what follows it, but not from its own body.
        for cte in node.get("cte_map", {}).get("map", ()):
            yield from _tables_read(cte["value"], local)
            local |= {cte["key"].lower()}
        for key, child in node.items():
            if key != "cte_map" and isinstance(child, list | dict):
                yield from _tables_read(child, local)


def upstream(models: Mapping[str, Model], names: Iterable[str]) -> list[Model]:
    """Return the named models and all that they read, each after what it reads."""
    graph: dict[str, list[str]] = {}
    pending = sorted(names)
    while pending:
        if (name := pending.pop()) not in graph and name in models:
            graph[name] = sorted(models[name].reads & models.keys())
            pending.extend(graph[name])
    try:
        return [models[name] for name in TopologicalSorter(graph).static_order()]
    except CycleError as error:
        cycle = error.args[1]
        raise ModelError(f"{models[cycle[0]].path}: a cycle: {' -> '.join(cycle)}") from None


def build_model(database: Database, model: Model) -> None:
    table = identifier(model.name)
    # On the same line, so that the line numbers in DuckDB's errors are the file's.
    statement = f"CREATE TABLE {table} AS "
    try:
        execute(database, statement + model.sql)
        if model.columns:
            execute(database, ";".join(_comments(table, model)))
    except duckdb.Error as error:
        raise ModelError(f"{model.path}: {error}") from None


def _comments(table: str, model: Model) -> Iterator[str]:
    yield f"COMMENT ON TABLE {table} IS {literal(model.description)}"
    for column, text in model.columns.items():
        yield f"COMMENT ON COLUMN {table}.{identifier(column)} IS {literal(text)}"
