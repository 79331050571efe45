"""Terraform's JSON syntax as blocks and attributes.

JSON does not say which properties are blocks. The language's own are known here; a provider's
nested block stays an attribute holding an object, unless it contains a `dynamic`.
"""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.hcl.json_syntax import as_expression, parse_json, with_templates
from pipeline.hcl.syntax import (
    Attribute,
    Block,
    Document,
    Expr,
    HclError,
    Literal,
    ObjectOf,
    TupleOf,
)
from pipeline.terraform.configs.declarations import LABEL_COUNTS

_RESOURCE_BLOCKS = {"lifecycle": 0, "provisioner": 1, "connection": 0}
_NESTED_LABELS: dict[str, dict[str, int]] = {
    "resource": _RESOURCE_BLOCKS,
    "data": _RESOURCE_BLOCKS,
    "ephemeral": _RESOURCE_BLOCKS,
    "module": {"lifecycle": 0},
    "removed": _RESOURCE_BLOCKS,
    "lifecycle": {"precondition": 0, "postcondition": 0},
    "dynamic": {"content": 0},
    "variable": {"validation": 0},
    "output": {"precondition": 0},
    "check": {"data": 2, "assert": 0},
    "terraform": {"backend": 1, "cloud": 0, "required_providers": 0, "encryption": 0},
}
_HOLD_NO_DYNAMIC = frozenset({"locals", "variable", "output", "module", "terraform"})
_BARE_EXPRESSIONS = {
    "variable": {"type"},
    "moved": {"from", "to"},
    "removed": {"from"},
    "import": {"to", "provider"},
    "lifecycle": {"ignore_changes", "replace_triggered_by"},
    "dynamic": {"iterator"},
    "resource": {"provider", "depends_on"},
    "data": {"provider", "depends_on"},
    "module": {"depends_on"},
    "output": {"depends_on"},
}


def parse_configuration(data: bytes) -> Document:
    text, root = parse_json(data)
    blocks = [
        block
        for key, name, value in _properties(text, root)
        for block in _blocks(text, name, (), LABEL_COUNTS.get(name, 0), key, value)
    ]
    return Document(text, (), tuple(blocks), ())


def parse_variables(data: bytes) -> Document:
    text, root = parse_json(data)
    properties = _properties(text, root)
    attributes = [Attribute(name, value, key.start, value.end) for key, name, value in properties]
    return Document(text, tuple(attributes), (), ())


def _properties(text: str, expr: Expr) -> Iterator[tuple[Expr, str, Expr]]:
    if isinstance(expr, TupleOf):
        for item in expr.items:
            yield from _properties(text, item)
    elif isinstance(expr, ObjectOf):
        for key, value in expr.items:
            if isinstance(key, Literal) and key.value != "//":
                yield key, str(key.value), value
    elif not (isinstance(expr, Literal) and expr.value is None):
        raise HclError("expected a JSON object", text.count("\n", 0, expr.start) + 1)


def _blocks(
    text: str, type_: str, labels: tuple[str, ...], wanted: int, key: Expr, value: Expr
) -> Iterator[Block]:
    if len(labels) < wanted:
        for inner_key, label, inner in _properties(text, value):
            yield from _blocks(text, type_, (*labels, label), wanted, inner_key, inner)
    elif isinstance(value, TupleOf):
        for item in value.items:
            yield from _blocks(text, type_, labels, wanted, item, item)
    else:
        attributes: list[Attribute] = []
        blocks: list[Block] = []
        for inner_key, name, inner in _properties(text, value):
            if (count := _labels_of_nested(type_, name, inner)) is not None:
                blocks += _blocks(text, name, (), count, inner_key, inner)
            else:
                expr = _expression(text, type_, name, inner)
                attributes.append(Attribute(name, expr, inner_key.start, inner.end))
        yield Block(type_, labels, tuple(attributes), tuple(blocks), key.start, value.end)


def _labels_of_nested(parent: str, name: str, value: Expr) -> int | None:
    """Return how many labels the property has as a block, or None where it is an attribute."""
    if name in _NESTED_LABELS.get(parent, ()):
        return _NESTED_LABELS[parent][name]
    if parent in _HOLD_NO_DYNAMIC or parent == "dynamic" or name == "for_each":
        return None
    if name == "dynamic" and _is_dynamic(value):
        return 1
    return 0 if _holds_dynamic(value) else None


def _members(expr: Expr) -> list[tuple[object, Expr]]:
    if isinstance(expr, TupleOf):
        return [member for item in expr.items for member in _members(item)]
    items = expr.items if isinstance(expr, ObjectOf) else ()
    return [(key.value, value) for key, value in items if isinstance(key, Literal)]


def _is_dynamic(expr: Expr) -> bool:
    return any(key == "for_each" for _, block in _members(expr) for key, _ in _members(block))


def _holds_dynamic(expr: Expr) -> bool:
    return any(
        (key == "dynamic" and _is_dynamic(value)) or _holds_dynamic(value)
        for key, value in _members(expr)
    )


def _expression(text: str, block_type: str, name: str, value: Expr) -> Expr:
    if name in _BARE_EXPRESSIONS.get(block_type, ()):
        if isinstance(value, TupleOf):
            items = tuple(_expression(text, block_type, name, item) for item in value.items)
            return value._replace(items=items)
        if isinstance(value, Literal) and isinstance(value.value, str):
            return as_expression(text, value)
    is_constant = block_type in ("variable", "terraform", "required_providers", "backend")
    return value if is_constant else with_templates(text, value)
