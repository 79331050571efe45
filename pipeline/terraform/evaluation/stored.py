"""What a state file holds. It stays plain JSON until a value is asked for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from pipeline.terraform.configs.addresses import Address, InstanceKey, Step
from pipeline.terraform.evaluation.bodies import conform
from pipeline.terraform.evaluation.meter import LimitReached
from pipeline.terraform.functions.json_text import from_data
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.values.conversion import convert, make_set
from pipeline.terraform.values.model import (
    ANY,
    Cause,
    EvalError,
    Field,
    Map,
    Reason,
    Seq,
    Type,
    Undecided,
    Value,
)
from pipeline.terraform.values.types import PRIMITIVES
from pipeline.terraform.values.unknowns import derived, unmark

Json: TypeAlias = Any

_COLLECTIONS = ("list", "set", "map")


class StoredObject(NamedTuple):
    """One resource instance, or one result of a data source, as a file has it.

    `marks` mirrors `attributes`, with `true` where a part is sensitive. `deposed` is the key of an
    object that a replacement left behind. One last written by Terraform 0.11 has only `flat`
    attributes, which are not read. A raw state `wraps` each value of no fixed type with its type.
    """

    address: Address
    type: str
    attributes: Mapping[str, Json] | None
    marks: Json = None
    is_tainted: bool = False
    deposed: str | None = None
    flat: Mapping[str, Json] | None = None
    wraps: bool = True

    @property
    def is_data(self) -> bool:
        return self.address[-1].name.startswith("data.")

    def has(self, name: str) -> bool:
        return self.attributes is not None and name in self.attributes

    def value(self, name: str, member: Member | None = None) -> Value:
        """Return an attribute without marks, in the member's type; null if there is none."""
        return stored_value((self.attributes or {}).get(name), member, self.wraps)


@dataclass(eq=False)
class StateFile:
    """One root module's state in one workspace. `name` is how messages refer to the file.

    `outputs` has each as `{value, type, sensitive}`.
    """

    name: str
    objects: dict[Address, StoredObject] = field(default_factory=dict)
    deposed: list[StoredObject] = field(default_factory=list)
    outputs: Mapping[str, Json] = field(default_factory=dict)
    lineage: str | None = None
    serial: int | None = None

    def __repr__(self) -> str:
        return f"StateFile({self.name!r})"

    def managed(self) -> list[StoredObject]:
        return [each for each in self.objects.values() if not each.is_data]

    def output_values(self) -> Map:
        """Return the outputs, as `terraform_remote_state` reads them."""
        return Map({name: _output(each) for name, each in self.outputs.items()})

    def keys_of(self, block: Address) -> Sequence[InstanceKey]:
        """Return the keys that a resource, data source or module call has in a module instance."""
        return list(self._keys.get(block, ()))

    @cached_property
    def _keys(self) -> dict[Address, dict[InstanceKey, None]]:
        keys: dict[Address, dict[InstanceKey, None]] = {}
        for address in self.objects:
            for end, step in enumerate(address):
                keys.setdefault((*address[:end], Step(step.name)), {})[step.key] = None
        return keys


def _output(output: Json) -> Value:
    has_type = output.get("type") is not None
    return stored_value(
        {"value": output.get("value"), "type": output["type"]} if has_type else output.get("value")
    )


def stored_value(data: Json, member: Member | None = None, wraps: bool = True) -> Value:
    """Return JSON from a state or plan as a value, which is unknown past a limit."""
    if type(data) is str and data.isascii() and (member is None or member.kind == "string"):
        return data
    try:
        return _decoded(data, member, wraps)
    except (LimitReached, Undecided, RecursionError):
        return derived("stored", id(data), reason=Reason(Cause.LIMIT, "a value in the state"))


def _decoded(data: Json, member: Member | None, wraps: bool) -> Value:
    if member is None or is_untyped(member):
        if wraps and is_wrapped(data):
            try:
                return convert(from_data(data["value"]), _type(data["type"]))
            except (EvalError, TypeError, ValueError):
                return from_data(data["value"])
        return from_data(data)
    if member.members:
        return _nested(data, member, wraps)
    return unmark(conform(from_data(data), member))


def is_untyped(member: Member) -> bool:
    """Return whether the member takes any type, so that no provider rewrites its value."""
    return member.kind == "any" and not member.members and not member.nesting


def _nested(data: Json, member: Member, wraps: bool) -> Value:
    def one(item: Json) -> Value:
        if not isinstance(item, dict):
            return from_data(item)
        return Map({n: _decoded(part, member.members.get(n), wraps) for n, part in item.items()})

    shape = member.nesting or member.kind
    if isinstance(data, list):
        items = tuple(map(one, data))
        return make_set(items) if shape == "set" else Seq(items, "list")
    if shape == "map" and isinstance(data, dict):
        return Map({key: one(item) for key, item in data.items()}, "map")
    return one(data)


def is_wrapped(data: Json) -> bool:
    """Return whether it is how a raw state writes a value of no fixed type."""
    if not (isinstance(data, dict) and data.keys() == {"value", "type"}):
        return False
    kind = data["type"][0] if isinstance(data["type"], list) and data["type"] else None
    if kind is None:
        return isinstance(data["type"], str) and data["type"] in (*PRIMITIVES, "dynamic")
    return kind in (*_COLLECTIONS, "tuple", "object")


def _type(data: Json) -> Type:
    match data:
        case str() if data in PRIMITIVES:
            return Type(data)
        case ["tuple", list(items)]:
            return Type("tuple", items=tuple(map(_type, items)))
        case ["object", dict(fields), *_]:
            return Type("object", fields=tuple(Field(n, _type(fields[n])) for n in sorted(fields)))
        case [kind, element] if kind in _COLLECTIONS:
            return Type(kind, _type(element))
    return ANY
