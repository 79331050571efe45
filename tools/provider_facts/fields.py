"""A schema as the probes need it, and the values that Terraform would send for it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

# Names from the resource down to a field. Probes only ever look at a collection's first element.
FieldPath = tuple[str, ...]

# Stands for a value known only after apply. A string, so that raw results are plain JSON.
UNKNOWN = "\0unknown"


@dataclass(frozen=True)
class Field:
    """An attribute or block, over its entry in `terraform providers schema -json`."""

    schema: Mapping[str, Any]

    @classmethod
    def root(cls, block: Mapping[str, Any]) -> Field:
        return cls({"nesting_mode": "single", "block": block})

    @property
    def is_block(self) -> bool:
        return "nesting_mode" in self.schema

    @cached_property
    def kind(self) -> str:
        """`single` for one object, else the outermost type: list, set, map, string and so on."""
        kind = self.schema.get("nested_type", self.schema).get("nesting_mode")
        kind = kind or self.schema["type"]
        kind = kind if isinstance(kind, str) else kind[0]
        return "single" if kind in ("object", "group") else str(kind)

    @cached_property
    def children(self) -> dict[str, Field]:
        """A block's fields, or those of an attribute that holds objects."""
        if self.is_block:
            block = self.schema["block"]
            entries = block.get("attributes", {}) | block.get("block_types", {})
            return {name: Field(entry) for name, entry in entries.items()}
        if nested := self.schema.get("nested_type"):
            return {name: Field(entry) for name, entry in nested["attributes"].items()}
        match self.schema["type"]:
            case ["object", types, *_] | ["list" | "set", ["object", types, *_]]:
                return {name: Field({"type": t, "optional": True}) for name, t in types.items()}
        return {}

    @property
    def required(self) -> bool:
        return bool(self.schema.get("required") or self.schema.get("min_items"))

    @property
    def settable(self) -> bool:
        return self.is_block or self.required or bool(self.schema.get("optional"))

    @property
    def repeats(self) -> bool:
        return self.kind in ("list", "set", "map") and self.schema.get("max_items") != 1

    def at(self, path: FieldPath) -> Field:
        return self.children[path[0]].at(path[1:]) if path else self

    def complete(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """One object with every field present, as the protocol demands."""
        absent = {name: child.absent() for name, child in self.children.items()}
        return absent | dict(values)

    def absent(self) -> Any:
        return {"list": [], "set": [], "map": {}}.get(self.kind) if self.is_block else None


def proposed(field: Field, prior: Any, config: Any) -> Any:
    """Terraform's first draft of the new state: the configuration, over prior computed values."""
    if config is None:
        return prior if field.schema.get("computed") else None
    if not (field.is_block and prior):
        return config
    if field.kind == "single":
        return _proposed_object(field, prior, config)
    if field.kind == "list":
        paired = [_proposed_object(field, *pair) for pair in zip(prior, config, strict=False)]
        return paired + config[len(paired) :]
    if field.kind == "set":
        return [
            next((old for old in prior if _proposed_object(field, old, new) == old), new)
            for new in config
        ]
    return config


def _proposed_object(field: Field, prior: Any, config: Any) -> dict[str, Any]:
    return {
        name: proposed(each, prior[name], config[name]) for name, each in field.children.items()
    }


def placeholder(name: str) -> str:
    return f"arn:aws:iam::123456789012:role/{name}-made" if name.endswith("arn") else f"{name}-made"


def applied(field: Field, planned: Any, strings: Mapping[str, Any], name: str = "") -> Any:
    """A state that applying this plan could leave. `strings` stands in for placeholders."""
    if planned == UNKNOWN:
        if field.kind == "string":
            return strings.get(placeholder(name), placeholder(name))
        return {"number": 0, "bool": False, "list": [], "set": [], "map": {}}.get(field.kind)
    if not (field.children and planned):
        return _without_unknowns(planned)
    if isinstance(planned, list):
        return [applied(field, each, strings) for each in planned]
    return {key: applied(field.children[key], each, strings, key) for key, each in planned.items()}


def _without_unknowns(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_unknowns(each) for each in value if each != UNKNOWN]
    if isinstance(value, dict):
        return {key: _without_unknowns(each) for key, each in value.items() if each != UNKNOWN}
    return value


def value_at(value: Any, path: FieldPath) -> Any:
    for name in path:
        if isinstance(value, list):
            value = value[0] if value else None
        if not isinstance(value, dict):
            return value
        value = value.get(name)
    return value


def has_unknown(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(has_unknown, value.values()))
    return any(map(has_unknown, value)) if isinstance(value, list) else bool(value == UNKNOWN)
