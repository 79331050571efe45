"""Looks up resource types: those that ship with tfaudit, under any schema files the user gives."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from pipeline.terraform.providers.archive import Archive, Mode
from pipeline.terraform.providers.schema import Member, ResourceType
from pipeline.terraform.providers.schema_json import DeclaredType, SchemaError, read_schema

__all__ = ["SHIPPED", "Catalogue", "SchemaError"]

SHIPPED = Path(__file__).with_name("catalogue.zip")


class Catalogue:
    """The resource types and data sources that are known, by name.

    Raises SchemaError on opening if a schema file is bad. A later file wins over an earlier.
    """

    def __init__(self, schema_files: Sequence[Path] = ()) -> None:
        self._files = tuple(schema_files)
        self._declared: dict[tuple[Mode, str], DeclaredType] = {}
        self._file_digests: list[bytes] = []
        self._found: dict[tuple[Mode, str], ResourceType | None] = {}
        for path in self._files:
            digest, declared = _schema_file(path)
            self._file_digests.append(digest)
            self._declared.update(declared)

    def __reduce__(self) -> tuple[type[Catalogue], tuple[tuple[Path, ...]]]:
        return Catalogue, (self._files,)

    def resource(self, type: str) -> ResourceType | None:
        return self._find("resource", type)

    def data_source(self, type: str) -> ResourceType | None:
        return self._find("data", type)

    def outlines(self) -> list[ResourceType]:
        """Return every resource type, by name. To stay cheap, nested members may be left out."""
        types = {each.name: each for each in _archive().outlines()}
        for (mode, name), declared in self._declared.items():
            if mode == "resource":
                types[name] = _overlay(declared.build(nested=False), types.get(name))
        return [types[name] for name in sorted(types)]

    @property
    def versions(self) -> Mapping[str, str]:
        """The version of each provider that the shipped facts came from."""
        return _archive().versions()

    @cached_property
    def digest(self) -> str:
        """A hash that changes whenever an answer could."""
        return hashlib.sha256(b"".join([SHIPPED.read_bytes(), *self._file_digests])).hexdigest()

    def _find(self, mode: Mode, name: str) -> ResourceType | None:
        key = (mode, name)
        if key not in self._found:
            shipped, declared = _archive().find(mode, name), self._declared.get(key)
            self._found[key] = _overlay(declared.build(), shipped) if declared else shipped
        return self._found[key]


@cache
def _archive() -> Archive:
    return Archive(SHIPPED.read_bytes())


def _schema_file(path: Path) -> tuple[bytes, dict[tuple[Mode, str], DeclaredType]]:
    try:
        status = path.stat()
        return _read_once(path.absolute(), str(path), status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise SchemaError(str(path), f"cannot be read: {error.strerror}") from error


@cache
def _read_once(
    path: Path, label: str, *_stamp: int
) -> tuple[bytes, dict[tuple[Mode, str], DeclaredType]]:
    """Return a schema file's digest and types, cached.

    A worker opens a catalogue for every unit, and a cloud provider's schema is 20 MB.
    """
    content = path.read_bytes()
    declared = {(each.mode, each.name): each for each in read_schema(label, content)}
    return hashlib.sha256(content).digest(), declared


def _overlay(declared: ResourceType, shipped: ResourceType | None) -> ResourceType:
    """Return the declared type, with what probing found for the members that it still has."""
    if shipped is None:
        return declared
    members = _overlay_members(declared.members, shipped.members)
    same_identity = shipped.identity and all(name in members for name in shipped.identity)
    return replace(
        declared,
        members=members,
        id_copies=shipped.id_copies if declared.has_id and shipped.id_copies in members else None,
        identity=shipped.identity if same_identity else declared.identity,
        import_formats=shipped.import_formats,
        import_patterns=shipped.import_patterns,
        imports_arn=shipped.imports_arn,
        holds=shipped.holds,
    )


def _overlay_members(
    declared: Mapping[str, Member], shipped: Mapping[str, Member]
) -> dict[str, Member]:
    return {name: _overlay_member(each, shipped.get(name)) for name, each in declared.items()}


def _overlay_member(declared: Member, shipped: Member | None) -> Member:
    if shipped is None:
        return declared
    # Defaults and plan-time behaviour only carry over while the provider still computes it, or not.
    behaviour = shipped if shipped.computed == declared.computed else declared
    return replace(
        behaviour,
        kind=declared.kind,
        element_kind=declared.element_kind,
        nesting=declared.nesting,
        at_most_one=declared.at_most_one,
        members=_overlay_members(declared.members, shipped.members),
        required=declared.required,
        optional=declared.optional,
        sensitive=declared.sensitive,
        on_change=shipped.on_change,
        replace_when=shipped.replace_when,
        replace_if=shipped.replace_if,
    )
