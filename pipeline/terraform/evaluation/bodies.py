"""A block's arguments as values: nested and dynamic blocks gathered, in the schema's types."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from decimal import Decimal
from typing import Any, TypeAlias

from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.model import Body, NestedBlock
from pipeline.terraform.evaluation.access import force, split_mark, typical_entry
from pipeline.terraform.evaluation.expansion import pair
from pipeline.terraform.evaluation.expressions import Scope
from pipeline.terraform.evaluation.loops import open_collection
from pipeline.terraform.evaluation.meter import STEPS_PER_ITERATION
from pipeline.terraform.evaluation.symbols import unknown_result
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.values.conversion import convert, make_set
from pipeline.terraform.values.model import (
    ANY,
    EvalError,
    Map,
    Sensitive,
    Seq,
    Type,
    Unknown,
    Value,
)
from pipeline.terraform.values.types import PRIMITIVES
from pipeline.terraform.values.unknowns import mark, symbol_of, unmark

AttributePath: TypeAlias = tuple[Hashable, ...]
"""From a resource's attribute down to a part of it: names, and where in each collection."""


def names_in(body: Body) -> list[str]:
    return list(dict.fromkeys([*body.arguments, *[block.type for block in body.blocks]]))


def expressions_of(body: Body, name: str) -> list[Expr]:
    """Return everything that the argument or the nested blocks of that name are computed from."""
    if name in body.arguments:
        return [body.arguments[name].expr]
    blocks = tuple([block for block in body.blocks if block.type == name])
    return [argument.expr for _, argument in Body({}, blocks).all_arguments()]


def evaluate_member(body: Body, name: str, scope: Scope) -> Value:
    """Return an argument, or the nested blocks of one type as a tuple of objects."""
    if name in body.arguments:
        return scope.evaluate(body.arguments[name].expr)
    blocks: list[Value] = []
    undecided: list[Unknown] = []
    for block in body.blocks:
        if block.type == name:
            blocks += _instances(block, scope, undecided)
    if undecided:
        return unknown_result(
            "blocks", blocks, [r for unknown in undecided for r in unknown.reasons]
        )
    return Seq(tuple(blocks))


def evaluate_body(body: Body, scope: Scope) -> Map:
    return Map({name: evaluate_member(body, name, scope) for name in names_in(body)})


def _instances(block: NestedBlock, scope: Scope, undecided: list[Unknown]) -> Iterator[Value]:
    if block.for_each is None:
        content = evaluate_body(block.body, scope)
        yield Seq((*block.labels, content)) if block.labels else content
        return
    iterator = block.iterator or block.type
    found, is_sensitive = open_collection(block.for_each.expr, scope)
    if isinstance(found, Unknown):
        undecided.append(found)
        inner = scope.child({iterator: pair(*typical_entry(found, scope.nesting))})
        yield Seq((found, _typical_content(block.body, inner, found)))
        return
    scope.meter.spend(STEPS_PER_ITERATION * len(found))
    for key, element in found:
        element = mark(force(element)) if is_sensitive else element
        content = evaluate_body(block.body, scope.child({iterator: pair(key, element)}))
        yield mark(content) if is_sensitive else content


def _typical_content(body: Body, scope: Scope, collection: Unknown) -> Value:
    try:
        return evaluate_body(body, scope)
    except EvalError:
        exprs = [argument.expr for _, argument in body.all_arguments()]
        return Seq((*names_in(body), scope.opaque(exprs, min(collection.reasons))))


def conform(value: Value, member: Member | None) -> Value:
    """Return the value in the member's type.

    What does not fit is left alone: our schema may be of another version than the provider in use.
    """
    if member is None or value is None:
        return value
    if isinstance(value, Sensitive):
        return mark(conform(value.value, member))
    try:
        result = _conform_nested(value, member) if member.members else _conform_flat(value, member)
    except EvalError:
        result = value
    return mark(result) if member.sensitive and result is not None else result


_TYPES: dict[tuple[str, str], Type] = {}


def type_for(member: Member) -> Type:
    key = (member.nesting or member.kind, member.element_kind)
    if key not in _TYPES:
        element = Type(key[1]) if key[1] in PRIMITIVES else ANY
        plain = Type(key[0]) if key[0] in PRIMITIVES else ANY
        _TYPES[key] = Type(key[0], element) if key[0] in ("list", "set", "map") else plain
    return _TYPES[key]


def _conform_flat(value: Value, member: Member) -> Value:
    if member.nesting == "single":
        return _only(value)
    match value:
        # Terraform 0.11 lets a map be written as a block, as in `tags { Name = "a" }`.
        case Seq((Map() as block,)) if member.kind == "map" and not member.nesting:
            value = block
    return convert(value, type_for(member))


def _only(value: Value) -> Value:
    return next(iter(value.items), None) if isinstance(value, Seq) else value


def _conform_nested(value: Value, member: Member) -> Value:
    def conform_object(item: Value, _where: Hashable = None) -> Value:
        bare, is_sensitive = split_mark(item)
        if not isinstance(bare, Map):
            return item
        items = {name: conform(part, member.members.get(name)) for name, part in bare.items.items()}
        present = Map({name: part for name, part in items.items() if part is not None})
        return mark(present) if is_sensitive else present

    shape = member.nesting or member.kind
    if shape in ("single", "object"):
        return conform_object(_only(value))
    if shape != "map" and isinstance(value, Map):
        value = Seq((value,))  # JSON syntax may give one block as an object
    if shape == "set" and isinstance(value, Seq):
        return make_set([conform_object(item) for item in value.items])
    if shape == "list" and isinstance(value, Seq):
        return Seq(tuple([conform_object(item) for item in value.items]), "list")
    return _map_objects(value, member, conform_object)


def _map_objects(value: Value, member: Member, change: Callable[[Value, Hashable], Value]) -> Value:
    """Return the value with `change` applied to each nested object, and told where that is."""
    if (member.nesting or member.kind) in ("single", "object"):
        return change(value, 0)
    if isinstance(value, Map):
        return Map({key: change(item, key) for key, item in value.items.items()}, "map")
    if not isinstance(value, Seq):
        return value
    places = map(symbol_of, value.items) if value.kind == "set" else range(len(value.items))
    return Seq(tuple(map(change, value.items, places)), value.kind)


def complete(
    value: Value,
    member: Member | None,
    path: AttributePath,
    fill: Callable[[AttributePath, Member], Value],
) -> Value:
    """Return the value with the members that its nested objects leave out."""
    if member is None or not member.members:
        return value
    if isinstance(value, Sensitive):
        return mark(complete(value.value, member, path, fill))

    def complete_object(item: Value, where: Hashable) -> Value:
        bare, is_sensitive = split_mark(item)
        if not isinstance(bare, Map):
            return item
        items = dict(bare.items)
        for name, inner in member.members.items():
            below = (*path, where, name)
            is_set = name in items
            items[name] = (
                complete(items[name], inner, below, fill) if is_set else fill(below, inner)
            )
        return mark(Map(items)) if is_sensitive else Map(items)

    return _map_objects(value, member, complete_object)


def is_absent(value: Value, member: Member | None) -> bool:
    """Return whether the value is null, or no nested block at all."""
    if member is not None and member.nesting:
        value = unmark(value)
        return value is None or (
            isinstance(value, Seq | Map) and not value.items and member.nesting != "single"
        )
    return value is None or (isinstance(value, Sensitive) and value.value is None)


def is_computed(member: Member) -> bool:
    """Return whether the provider fills the member in. Only a plan shows that of a block."""
    return member.computed or member.at_create == "unknown"


def default_of(member: Member) -> Value:
    """Return the value of an argument that is left out and that the provider does not compute."""
    if member.nesting in ("list", "set"):
        return Seq((), member.nesting)
    return conform(_from_plain(member.default), member) if member.default is not None else None


def _from_plain(data: Any) -> Value:
    if isinstance(data, Mapping):
        return Map({key: _from_plain(item) for key, item in data.items()})
    if isinstance(data, list | tuple):
        return Seq(tuple(map(_from_plain, data)))
    if isinstance(data, float):
        return int(data) if data.is_integer() else Decimal(str(data))
    assert data is None or isinstance(data, str | int | Decimal)
    return data
