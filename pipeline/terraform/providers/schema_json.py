"""Reads the output of `terraform providers schema -json`."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from pipeline.terraform.providers.archive import Mode
from pipeline.terraform.providers.schema import Member, ResourceType

_SECTIONS: dict[Mode, str] = {"resource": "resource_schemas", "data": "data_source_schemas"}
_NESTING: dict[str, Literal["single", "list", "set", "map"]] = {
    "single": "single",
    "group": "single",
    "list": "list",
    "set": "set",
    "map": "map",
}


class SchemaError(Exception):
    """A provider schema file cannot be used."""

    def __init__(self, file: str, cause: str) -> None:
        super().__init__(file, cause)
        self.file = file
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.file}: {self.cause}"


@dataclass(frozen=True, slots=True)
class DeclaredType:
    """One type of a schema file. Its members are built on demand, as a file can hold a million."""

    mode: Mode
    name: str
    provider: str
    block: Mapping[str, Any]
    identity: tuple[str, ...]

    def build(self, *, nested: bool = True) -> ResourceType:
        members = _block_members(self.block, nested)
        region = members.get("region", Member())
        return ResourceType(
            self.name,
            self.provider,
            None,
            members,
            identity=tuple(name for name in self.identity if name in members),
            regional=self.provider == "aws" and region.optional and region.computed,
        )


def read_schema(file: str, content: bytes) -> list[DeclaredType]:
    """Return every type in the file, checked now so that `build` cannot fail later."""
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        raise SchemaError(file, f"line {error.lineno}: not JSON: {error.msg}") from error
    except (UnicodeDecodeError, RecursionError) as error:
        raise SchemaError(file, f"not JSON: {error}") from error
    providers = document.get("provider_schemas") if isinstance(document, dict) else None
    if not isinstance(providers, dict):
        cause = "no provider_schemas; expected the output of `terraform providers schema -json`"
        raise SchemaError(file, f"{cause}, run in an initialised folder")
    version = str(document.get("format_version", "1"))
    if version.partition(".")[0] not in ("0", "1"):
        raise SchemaError(file, f"format_version {version} is not supported")
    return [each for item in providers.items() for each in _provider_types(file, *item)]


def _provider_types(file: str, source: str, schema: Any) -> Iterator[DeclaredType]:
    where = source
    try:
        identities = schema.get("resource_identity_schemas") or {}
        for mode, section in _SECTIONS.items():
            for name, entry in (schema.get(section) or {}).items():
                where = f"{source}: {name}"
                _check_block(entry["block"])
                identity = _identity(identities.get(name, {})) if mode == "resource" else ()
                provider = source.rpartition("/")[2]
                yield DeclaredType(mode, name, provider, entry["block"], identity)
    except KeyError as error:
        raise SchemaError(file, f"{where}: missing or unknown {error}") from error
    except (AttributeError, TypeError, ValueError, RecursionError) as error:
        raise SchemaError(file, f"{where}: malformed schema ({error})") from error


def _identity(schema: Mapping[str, Any]) -> tuple[str, ...]:
    attributes = schema.get("attributes") or {}
    return tuple(name for name, each in attributes.items() if each.get("required_for_import"))


def _check_block(block: Mapping[str, Any]) -> None:
    for attribute in (block.get("attributes") or {}).values():
        if attribute.get("type") not in ("string", "number", "bool"):
            _attribute(attribute, nested=True)
    for child in (block.get("block_types") or {}).values():
        _nested_block(child, nested=False)
        _check_block(child.get("block") or {})


def _block_members(block: Mapping[str, Any], nested: bool) -> dict[str, Member]:
    attributes = (block.get("attributes") or {}).items()
    blocks = (block.get("block_types") or {}).items()
    return {name: _attribute(each, nested) for name, each in attributes} | {
        name: _nested_block(each, nested) for name, each in blocks
    }


def _nested_block(schema: Mapping[str, Any], nested: bool) -> Member:
    required = bool(schema.get("min_items"))
    shape = _container(schema["nesting_mode"], schema.get("block") or {}, nested)
    nesting = _NESTING[schema["nesting_mode"]]
    at_most_one = nesting == "single" or schema.get("max_items") == 1
    return replace(
        shape, nesting=nesting, at_most_one=at_most_one, required=required, optional=not required
    )


def _container(nesting_mode: str, block: Mapping[str, Any], nested: bool) -> Member:
    members = _block_members(block, nested) if nested else {}
    if _NESTING[nesting_mode] == "single":
        return Member("object", members=members, at_create="known")
    return Member(nesting_mode, "object", members=members, at_create="known")


def _attribute(schema: Mapping[str, Any], nested: bool) -> Member:
    if inner := schema.get("nested_type"):
        shape = _container(inner["nesting_mode"], inner, nested)
    else:
        shape = _typed(schema["type"])
    computed = bool(schema.get("computed"))
    return Member(
        shape.kind,
        shape.element_kind,
        members=shape.members,
        required=bool(schema.get("required")),
        optional=bool(schema.get("optional")),
        computed=computed,
        sensitive=bool(schema.get("sensitive")),
        at_create="unprobed" if computed else "known",
    )


def _typed(constraint: Any) -> Member:
    match constraint:
        case "string" | "number" | "bool":
            return Member(constraint)
        case "dynamic":
            return Member()
        case ["list" | "set" | "map" as kind, element]:
            inner = _typed(element)
            return Member(kind, inner.kind, members=inner.members if inner.kind == "object" else {})
        case ["object", dict(fields), *_]:
            return Member("object", members={name: _typed(each) for name, each in fields.items()})
        case ["tuple", list()]:
            return Member("list")
    raise ValueError(f"unknown type {constraint!r}")
