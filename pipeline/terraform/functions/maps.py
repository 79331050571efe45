"""Functions of maps and objects."""

from __future__ import annotations

from pipeline.terraform.functions.lists import sequence
from pipeline.terraform.functions.registry import (
    STRINGS,
    Nullable,
    Pending,
    function,
    string_list,
    texts,
)
from pipeline.terraform.values.conversion import convert
from pipeline.terraform.values.model import (
    ANY,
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
from pipeline.terraform.values.types import kind_of, type_of
from pipeline.terraform.values.unknowns import (
    derived,
    is_known,
    is_sensitive,
    mark,
    only_we_lack,
    peel,
    unmark,
)


def _mapping(value: Value) -> Map | Unknown:
    if isinstance(value, (Map, Unknown)) and kind_of(value) in ("map", "object", "any"):
        return value
    raise EvalError(f"a map or an object is required, not {kind_of(value)}")


@function("keys", ANY, needs="nothing", marks="top", walks=False)
def _keys(value: Value) -> Value:
    source = _mapping(value)
    if isinstance(source, Unknown):
        if source.type.kind == "object":
            return Seq(tuple(field.name for field in source.type.fields))
        raise Pending(STRINGS if source.type.kind == "map" else None)
    # Often called once for each instance, as in `keys(var.x)[count.index]`.
    keys: Seq | None = source.memo.get("keys")
    if keys is None:
        names = sorted(source.items)
        keys = string_list(names) if source.kind == "map" else Seq(tuple(names))
        source.memo["keys"] = keys
    return keys


@function("values", ANY, needs="nothing", marks="top", walks=False)
def _values(value: Value) -> Value:
    source = _mapping(value)
    if isinstance(source, Unknown):
        if source.type.kind == "object":
            raise Pending(Type("tuple", items=tuple(field.type for field in source.type.fields)))
        raise Pending(Type("list", source.type.element) if source.type.kind == "map" else None)
    values: Seq | None = source.memo.get("values")
    if values is None:
        items = tuple(source.items[key] for key in sorted(source.items))
        values = Seq(items, "list", source.element) if source.kind == "map" else Seq(items)
        source.memo["values"] = values
    return values


@function(
    "lookup",
    ANY,
    STRING,
    rest=Nullable(ANY),
    needs="nothing",
    marks="own",
    nullable=True,
    walks=False,
)
def _lookup(value: Value, key: Value, *default: Value) -> Value:
    if len(default) > 1:
        raise EvalError("too many arguments")
    found = _look_up(_mapping(peel(value)), peel(key), default)
    return mark(found) if isinstance(value, Sensitive) or isinstance(key, Sensitive) else found


def _look_up(source: Map | Unknown, key: Value, default: tuple[Value, ...]) -> Value:
    element = (type_of(source).element or ANY) if kind_of(source) == "map" else ANY
    fallback = [convert(value, element) for value in default]
    if isinstance(source, Unknown) or not isinstance(key, str):
        return derived("lookup", source, key, *fallback, type=element)
    if key in source.items:
        return source.items[key]
    if not fallback:
        raise EvalError("the key is absent and there is no default")
    return fallback[0]


@function("merge", rest=Nullable(ANY), needs="nothing", marks="top", walks=False)
def _merge(*values: Value) -> Value:
    sources = [_mapping(value) for value in values if value is not None]
    types = [type_of(source) for source in sources if kind_of(source) == "map"]
    same_maps = bool(types) and types.count(types[0]) == len(values)
    items: dict[str, Value] = {}
    for source in sources:
        if isinstance(source, Unknown):
            raise Pending(types[0] if same_maps else _merged_type(sources))
        items.update(source.items)
    return Map(items, "map", types[0].element or ANY) if same_maps else Map(items)


def _merged_type(sources: list[Map | Unknown]) -> Type:
    # An object that may be null may add no attributes at all.
    if any(
        kind_of(source) != "object" or (isinstance(source, Unknown) and not source.not_null)
        for source in sources
    ):
        return ANY
    fields: dict[str, Field] = {f.name: f for source in sources for f in type_of(source).fields}
    return Type("object", fields=tuple(fields[name] for name in sorted(fields)))


@function("zipmap", STRINGS, ANY, needs="nothing", marks="top")
def _zipmap(keys: Seq | Unknown, values: Value) -> Value:
    element = (type_of(values).element or ANY) if kind_of(values) == "list" else None
    result: Value
    if not is_known(keys) or (isinstance(values, Unknown) and not only_we_lack(values)):
        result = derived("zipmap", keys, values, type=Type("map", element) if element else ANY)
    else:
        names = texts(sequence(unmark(keys)))
        if isinstance(values, Unknown):
            # Terraform has these values, and fails unless there is one for each key.
            items = [derived("at", values, at, type=element or ANY) for at in range(len(names))]
            values = Seq(tuple(items))
        if len(names) != len(sequence(values).items):
            raise EvalError("keys and values must have the same length")
        pairs = dict(zip(names, sequence(values).items, strict=True))
        result = Map(pairs, "map", element) if element else Map(pairs)
    return mark(result) if is_sensitive(keys) else result


@function("transpose", Type("map", STRINGS), returns=Type("map", STRINGS))
def _transpose(source: Map) -> Value:
    swapped: dict[str, list[str]] = {}
    for key in sorted(source.items):
        for item in texts(sequence(source.items[key])):
            swapped.setdefault(item, []).append(key)
    return Map({key: string_list(keys) for key, keys in swapped.items()}, "map", STRINGS)
