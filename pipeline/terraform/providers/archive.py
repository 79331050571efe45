"""The file format of the shipped catalogue: a zip of JSON shards, read one shard at a time.

Each shard keeps one pool of distinct members that its types refer to by position. Some types
nest the same block thousands of times, and this is what keeps them small and quick to load.
"""

from __future__ import annotations

import io
import json
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING, fields, replace
from typing import Any, Literal

from pipeline.terraform.providers.schema import ImportFormat, ImportPattern, Member, ResourceType

Mode = Literal["resource", "data"]

_SHARDS = 96
_OUTLINES = "outlines.json"
_VERSIONS = "versions.json"


class Archive:
    """The shipped catalogue, as `pack` wrote it."""

    def __init__(self, content: bytes) -> None:
        # In memory, because forked workers would share the offset of an open file.
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        self._shards: dict[str, _Shard] = {}

    def versions(self) -> dict[str, str]:
        return dict(json.loads(self._zip.read(_VERSIONS)))

    def find(self, mode: Mode, name: str) -> ResourceType | None:
        return self._shard(_shard_name(mode, name)).find(name)

    def outlines(self) -> Iterator[ResourceType]:
        return iter(self._shard(_OUTLINES))

    def _shard(self, name: str) -> _Shard:
        if name not in self._shards:
            self._shards[name] = _Shard(json.loads(self._zip.read(name)))
        return self._shards[name]


def pack(
    resources: Iterable[ResourceType],
    data_sources: Iterable[ResourceType],
    versions: Mapping[str, str],
) -> bytes:
    """Return the types as an archive: the same bytes, in whatever order they come."""
    shards: dict[str, list[ResourceType]] = defaultdict(list)
    for resource in resources:
        shards[_shard_name("resource", resource.name)].append(resource)
        shards[_OUTLINES].append(_outline(resource))
    for source in data_sources:
        shards[_shard_name("data", source.name)].append(source)
    names = [f"{mode}/{number}.json" for mode in ("resource", "data") for number in range(_SHARDS)]
    entries: dict[str, Any] = {name: _encode(shards[name]) for name in (*names, _OUTLINES)}
    entries[_VERSIONS] = dict(versions)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, entry in entries.items():
            archive.writestr(zipfile.ZipInfo(name), _dump(entry), zipfile.ZIP_DEFLATED, 9)
    return buffer.getvalue()


class _Shard:
    def __init__(self, content: dict[str, Any]) -> None:
        self._pool: list[dict[str, Any]] = content["members"]
        self._types: dict[str, dict[str, Any]] = content["types"]
        self._decoded: dict[int, Member] = {}

    def __iter__(self) -> Iterator[ResourceType]:
        return map(self._resource, self._types.values())

    def find(self, name: str) -> ResourceType | None:
        return self._resource(self._types[name]) if name in self._types else None

    def _resource(self, record: dict[str, Any]) -> ResourceType:
        values = self._values(record)
        forms = record.get("import_formats", ())
        values["import_formats"] = tuple(ImportFormat(**_with_tuples(form)) for form in forms)
        patterns = record.get("import_patterns", ())
        values["import_patterns"] = tuple(ImportPattern(**each) for each in patterns)
        return ResourceType(**values)

    def _member(self, position: int) -> Member:
        if position not in self._decoded:
            self._decoded[position] = Member(**self._values(self._pool[position]))
        return self._decoded[position]

    def _values(self, record: dict[str, Any]) -> dict[str, Any]:
        members = {name: self._member(at) for name, at in record["members"].items()}
        return _with_tuples(record) | {"members": members}


def _with_tuples(record: dict[str, Any]) -> dict[str, Any]:
    return {
        key: tuple(value) if isinstance(value, list) and key != "default" else value
        for key, value in record.items()
    }


def _encode(types: list[ResourceType]) -> dict[str, Any]:
    pool: dict[str, int] = {}

    def record(owner: Member | ResourceType) -> dict[str, Any]:
        members = {name: position(owner.members[name]) for name in sorted(owner.members)}
        return _stated_fields(owner) | {"members": members}

    def position(member: Member) -> int:
        return pool.setdefault(_dump(record(member)), len(pool))

    records = {each.name: record(each) for each in sorted(types, key=lambda each: each.name)}
    return {"members": [json.loads(text) for text in pool], "types": records}


def _stated_fields(instance: Any) -> dict[str, Any]:
    values = ((field, getattr(instance, field.name)) for field in fields(instance))
    return {f.name: value for f, value in values if f.default is MISSING or value != f.default}


def _dump(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True, default=_stated_fields)


def _outline(resource: ResourceType) -> ResourceType:
    members = {name: replace(member, members={}) for name, member in resource.members.items()}
    return replace(resource, members=members)


def _shard_name(mode: Mode, name: str) -> str:
    return f"{mode}/{zlib.crc32(name.encode(errors='replace')) % _SHARDS}.json"
