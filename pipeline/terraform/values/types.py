"""Types of values, type constraints, and the common type of several."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal

from pipeline.hcl.syntax import Call, Expr, Literal, Name, ObjectOf, TupleOf, ungroup
from pipeline.terraform.values.model import (
    ANY,
    BOOL,
    NUMBER,
    STRING,
    EvalError,
    Field,
    Map,
    Sensitive,
    Seq,
    Type,
    Unknown,
    Value,
)
from pipeline.terraform.values.unknowns import members

PRIMITIVES = frozenset({"string", "number", "bool"})
SEQUENCES = frozenset({"list", "set", "tuple"})
MAPPINGS = frozenset({"map", "object"})

_OF_CLASS: dict[type, Type] = {str: STRING, bool: BOOL, int: NUMBER, Decimal: NUMBER}
_KEYWORDS = {
    "string": STRING,
    "number": NUMBER,
    "bool": BOOL,
    "any": ANY,
    "list": Type("list", ANY),
    "map": Type("map", ANY),
}


def kind_of(value: Value) -> str:
    """Return the `kind` of its type, without a walk. Null is `any`."""
    if isinstance(value, (Seq, Map)):
        return value.kind
    return kind_of(value.value) if isinstance(value, Sensitive) else type_of(value).kind


def type_of(value: Value) -> Type:
    """Return a value's type. Null has no type of its own here, so it is `any`."""
    if isinstance(value, (Seq, Map)):
        found: Type | None = value.memo.get("type")
        if found is None:
            found = value.memo["type"] = _collection_type(value)
        return found
    if isinstance(value, Unknown):
        return value.type
    if isinstance(value, Sensitive):
        return type_of(value.value)
    return _OF_CLASS.get(type(value), ANY)


def _collection_type(value: Seq | Map) -> Type:
    if value.kind == "tuple":
        return Type("tuple", items=tuple(map(type_of, value.items)))
    if value.kind == "object":
        fields = (Field(name, type_of(value.items[name])) for name in sorted(value.items))
        return Type("object", fields=tuple(fields))
    if not value.items or not has_any(value.element):
        return Type(value.kind, value.element)
    return Type(value.kind, unify(map(type_of, members(value))) or ANY)


def parts_of(type: Type) -> Sequence[Type]:
    """Return the types directly inside it."""
    if type.kind == "tuple":
        return type.items
    if type.kind == "object":
        return [field.type for field in type.fields]
    return () if type.kind in PRIMITIVES or type.kind == "any" else (type.element or ANY,)


def has_any(type: Type) -> bool:
    return type.kind == "any" or any(map(has_any, parts_of(type)))


def without_defaults(type: Type) -> Type:
    """Return the type of a value that meets a constraint: `optional()` is no part of it."""
    match type.kind:
        case "object":
            fields = (Field(field.name, without_defaults(field.type)) for field in type.fields)
            return Type("object", fields=tuple(sorted(fields, key=lambda field: field.name)))
        case "tuple":
            return Type("tuple", items=tuple(map(without_defaults, type.items)))
        case "list" | "set" | "map":
            return Type(type.kind, without_defaults(type.element or ANY))
    return type


def unify(types: Iterable[Type]) -> Type | None:
    """Return the type that all of these convert to, or None. `any` goes along with the others."""
    distinct: list[Type] = []
    for type in types:
        if type.kind != "any" and type not in distinct[-8:]:
            distinct.append(type)
    if len(distinct) < 2:
        return distinct[0] if distinct else ANY
    kinds = {type.kind for type in distinct}
    if kinds <= PRIMITIVES:
        return STRING if "string" in kinds else None
    if kinds == {"object"} and len({_names(type) for type in distinct}) == 1:
        columns = _unify_columns(distinct)
        if columns is None:
            return None
        return Type("object", fields=tuple(map(Field, _names(distinct[0]), columns)))
    if kinds == {"tuple"} and len({len(type.items) for type in distinct}) == 1:
        columns = _unify_columns(distinct)
        return None if columns is None else Type("tuple", items=columns)
    if not (kinds <= MAPPINGS or kinds <= SEQUENCES):
        return None
    element = unify(part for type in distinct for part in parts_of(type))
    if element is None:
        return None
    if kinds <= MAPPINGS:
        return Type("map", element)
    return Type("set" if "set" in kinds and "list" not in kinds else "list", element)


def _names(type: Type) -> tuple[str, ...]:
    return tuple(field.name for field in type.fields)


def _unify_columns(types: Sequence[Type]) -> tuple[Type, ...] | None:
    columns = [unify(column) for column in zip(*map(parts_of, types), strict=True)]
    return None if None in columns else tuple(column for column in columns if column)


def parse_type(expr: Expr, evaluate_default: Callable[[Expr], Value]) -> Type:
    """Return a variable's `type`. `evaluate_default` computes the default of an `optional()`."""
    match ungroup(expr):
        case Name(name=str(word)) | Literal(value=str(word)) if word in _KEYWORDS:
            return _KEYWORDS[word]
        case Call(name="list" | "set" | "map" as kind, args=(element,)):
            return Type(kind, parse_type(element, evaluate_default))
        case Call(name="tuple", args=(TupleOf(items=items),)):
            return Type("tuple", items=tuple(parse_type(item, evaluate_default) for item in items))
        case Call(name="object", args=(ObjectOf(items=pairs),)):
            parsed = (_parse_field(key, value, evaluate_default) for key, value in pairs)
            fields = {field.name: field for field in parsed}
            return Type("object", fields=tuple(fields[name] for name in sorted(fields)))
    raise EvalError("invalid type constraint")


def _parse_field(key: Expr, expr: Expr, evaluate_default: Callable[[Expr], Value]) -> Field:
    if not isinstance(key, Literal) or not isinstance(key.value, str):
        raise EvalError("the keys of an object type must be attribute names")
    if not (isinstance(expr, Call) and expr.name == "optional"):
        return Field(key.value, parse_type(expr, evaluate_default))
    if len(expr.args) not in (1, 2):
        raise EvalError("optional() takes a type and at most one default")
    default = evaluate_default(expr.args[1]) if len(expr.args) == 2 else None
    return Field(key.value, parse_type(expr.args[0], evaluate_default), True, default)
