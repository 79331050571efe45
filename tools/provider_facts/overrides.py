"""Reads the two maintained files: corrections to the probes, and what each type holds."""

from __future__ import annotations

import tomllib
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from pipeline.terraform.providers.schema import ImportFormat, ResourceType
from tools.provider_facts.isolation import ToolError


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text())


def seeds(type: str) -> dict[str, Any]:
    """Pairs of values that the probes must start from, by argument."""
    return dict(_read("overrides.toml").get(type, {}).get("seeds", {}))


def named_types() -> set[str]:
    holders = (type for types in _read("holds.toml").values() for type in types)
    return {*_read("overrides.toml"), *holders}


def corrected(resource: ResourceType) -> ResourceType:
    override = _read("overrides.toml").get(resource.name, {})
    if override and not override.get("reason"):
        raise ToolError(f"overrides.toml: {resource.name} has no reason")
    members = dict(resource.members)
    for name, facts in override.get("members", {}).items():
        if name not in members:
            raise ToolError(f"overrides.toml: {resource.name} has no member {name}")
        members[name] = replace(members[name], **_frozen(facts))
    changes = _frozen(override.get("facts", {}))
    if "import_formats" in changes:
        forms = [_frozen({"separator": None, **form}) for form in changes["import_formats"]]
        changes["import_formats"] = tuple(ImportFormat(**form) for form in forms)
    for holds, types in _read("holds.toml").items():
        if resource.name in types:
            changes["holds"] = holds
    return replace(resource, members=members, **changes)


def _frozen(table: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}
