"""Which state a module keeps and which it reads, where the settings are written out."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping

from pipeline.analysis.bucket.locations import BUCKET_SETTINGS
from pipeline.hcl.syntax import Expr, Literal, ObjectOf
from pipeline.ingest.facts.rows import Rows
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.model import Body, Module


def record(rows: Rows, module: Module) -> None:
    """Add a row for the module's backend, and for each `terraform_remote_state`."""

    def add(path: str, address: str | None, kind: str, settings: Mapping[str, Expr]) -> None:
        if place := _place(kind, settings):
            rows.add(
                "state_place_facts",
                module_dir=module.folder,
                path=path,
                address=address,
                place=place,
            )

    for block in (block for each in module.of_kind("terraform") for block in each.body.blocks):
        if block.type == "backend":
            add(block.file.path, None, "".join(block.labels), _settings(block.body))
    for data in module.resources.values():
        if data.type == "terraform_remote_state":
            kind = literal_string(data.body.arguments.get("backend")) or ""
            add(data.file.path, data.address, kind, _config(data.body))


def _settings(body: Body) -> dict[str, Expr]:
    return {name: argument.expr for name, argument in body.arguments.items()}


def _config(body: Body) -> dict[str, Expr]:
    """Return the settings in `config`, which Terraform 0.11 also takes as a block."""
    if isinstance(config := _settings(body).get("config"), ObjectOf):
        return {str(key.value): value for key, value in config.items if isinstance(key, Literal)}
    return next((_settings(each.body) for each in body.blocks if each.type == "config"), {})


def _place(kind: str, settings: Mapping[str, Expr]) -> str | None:
    names = (*BUCKET_SETTINGS.get(kind, ()), "prefix" if "prefix" in settings else "key")
    values = [each.value for name in names if isinstance(each := settings.get(name), Literal)]
    if kind not in BUCKET_SETTINGS or len(values) < len(names):
        return None
    return hashlib.sha256(repr((kind, values)).encode()).hexdigest()
