"""Functions of lists and tuples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import inf

from pipeline.terraform.functions.registry import (
    ANY_LIST,
    STRINGS,
    Nullable,
    Pending,
    function,
    string_list,
    texts,
    whole,
)
from pipeline.terraform.functions.strings import graphemes
from pipeline.terraform.values.conversion import convert, unify_values
from pipeline.terraform.values.model import (
    ANY,
    BOOL,
    NUMBER,
    EvalError,
    Map,
    Number,
    Sensitive,
    Seq,
    Type,
    Unknown,
    Value,
)
from pipeline.terraform.values.operators import binary, equal
from pipeline.terraform.values.types import SEQUENCES, kind_of, parts_of, type_of, unify
from pipeline.terraform.values.unknowns import derived, is_known, mark, peel, symbol_of

MAX_RANGE = 1024


def sequence(value: Value, *, sets: bool = False) -> Seq:
    """Return the argument as a list or tuple, or a set if allowed. Raises `Pending` if unknown."""
    kind = kind_of(value)
    if value is None or not (kind in ("list", "tuple", "any") or (sets and kind == "set")):
        raise EvalError(f"a list is required, not {'null' if value is None else kind}")
    if not isinstance(value, Seq):
        raise Pending
    return value


def has_known_length(value: Seq) -> bool:
    """Return whether the length is certain.

    Unknown members of a set may yet turn out equal to others.
    """
    return value.kind != "set" or len(value.items) < 2 or is_known(value)


def _like(model: Seq, items: Sequence[Value]) -> Seq:
    return Seq(tuple(items), "tuple" if model.kind == "tuple" else "list", model.element)


def _list_type(value: Value) -> Type:
    type = type_of(value)
    return Type("list", type.element) if type.kind in ("list", "set") else ANY


@function("length", ANY, returns=NUMBER, needs="nothing", marks="top", walks=False)
def _length(value: Value) -> Value:
    if isinstance(value, Map) or (isinstance(value, Seq) and has_known_length(value)):
        return len(value.items)
    if isinstance(value, str):
        return len(graphemes(value))
    if kind_of(value) in ("number", "bool"):
        raise EvalError("a string or a collection is required")
    bounds: tuple[float, float] = (1, len(value.items)) if isinstance(value, Seq) else (0, inf)
    if isinstance(value, Unknown):
        if value.type.kind in ("tuple", "object"):
            return len(parts_of(value.type))
        if value.length is not None:
            return value.length
        bounds = (len(graphemes(value.prefix)), inf)
    return replace(derived("length", value, type=NUMBER, not_null=True), bounds=bounds)


@function("element", ANY, NUMBER, needs="nothing", marks="top", nullable=True, walks=False)
def _element(value: Value, index: Number | Unknown) -> Value:
    if kind_of(value) == "list" and (isinstance(value, Unknown) or isinstance(index, Unknown)):
        raise Pending(type_of(value).element)
    items = sequence(value).items
    if isinstance(index, Unknown):
        raise Pending
    if not items:
        raise EvalError("the list is empty")
    return items[whole(index) % len(items)]


@function("concat", ANY, rest=ANY, needs="nothing", marks="top")
def _concat(*values: Value) -> Value:
    all_lists = all(kind_of(value) == "list" for value in values)
    common = unify(map(type_of, values)) if all_lists else None
    if any(isinstance(value, Unknown) for value in values):
        if any(kind_of(value) not in ("list", "tuple", "any") for value in values):
            raise EvalError("all arguments must be lists or tuples")
        if all(kind_of(value) == "tuple" for value in values):
            common = Type("tuple", items=tuple(t for v in values for t in type_of(v).items))
        raise Pending(common)
    parts = [sequence(convert(value, common or ANY)) for value in values]
    items = tuple(item for part in parts for item in part.items)
    return Seq(items, "list", common.element or ANY) if common else Seq(items)


@function("flatten", ANY, needs="shape", marks="top")
def _flatten(value: Value) -> Value:
    items: list[Value] = []
    sensitive, known = False, True
    pending: list[Value] = [sequence(value, sets=True)]
    while pending:
        item = pending.pop()
        inner = peel(item)
        if isinstance(inner, Seq):
            known &= has_known_length(inner)
            pending.extend(reversed(inner.items))
        elif isinstance(inner, Unknown) and inner.type.kind in {"any", *SEQUENCES}:
            known = False
        else:
            items.append(item)
            continue
        sensitive |= isinstance(item, Sensitive)
    result = Seq(tuple(items)) if known else derived("flatten", value, not_null=True)
    return mark(result) if sensitive else result


@function("slice", ANY, NUMBER, NUMBER, needs="nothing", marks="top", walks=False)
def _slice(value: Value, start: Number | Unknown, end: Number | Unknown) -> Value:
    if isinstance(value, Unknown) or isinstance(start, Unknown) or isinstance(end, Unknown):
        raise Pending(_list_type(value))
    source = sequence(value)
    if not 0 <= whole(start) <= whole(end) <= len(source.items):
        raise EvalError("the start and end must be in order and within the list")
    return _like(source, source.items[whole(start) : whole(end)])


@function("reverse", ANY, needs="nothing", marks="top")
def _reverse(value: Value) -> Value:
    if isinstance(value, Unknown) or not has_known_length(sequence(value, sets=True)):
        raise Pending(_list_type(value))
    source = sequence(value, sets=True)
    return _like(source, source.items[::-1])


@function("chunklist", ANY_LIST, NUMBER, needs="shape", marks="top")
def _chunklist(source: Seq, size: Number) -> Value:
    if whole(size) < 0:
        raise EvalError("the size must not be negative")
    step = whole(size) or len(source.items) or 1
    starts = range(0, len(source.items), step)
    chunks = tuple(_like(source, source.items[start : start + step]) for start in starts)
    return Seq(chunks, "list", type_of(source))


@function("compact", STRINGS, returns=STRINGS)
def _compact(source: Seq) -> Value:
    return string_list([item for item in source.items if item])


@function("distinct", ANY_LIST, needs="nothing")
def _distinct(source: Seq | Unknown) -> Value:
    if isinstance(source, Unknown) or not is_known(source):
        raise Pending(type_of(source))
    return _like(source, list({_identity(item): item for item in source.items}.values()))


def _identity(value: Value) -> object:
    return value if isinstance(value, str) else symbol_of(value)


@function("sort", STRINGS, returns=STRINGS, needs="nothing")
def _sort(source: Seq | Unknown) -> Value:
    if isinstance(source, Unknown):
        raise Pending(length=source.length)
    if is_known(source):
        return string_list(sorted(texts(source)))
    bag = Seq(tuple(sorted(source.items, key=lambda item: repr(symbol_of(item)))))
    positions = range(len(source.items))
    return string_list([derived("sort", bag, at, type=source.element) for at in positions])


def _position(source: Seq, wanted: Value) -> int | None:
    """Return where an element is, in constant time after the first call: each instance may ask."""
    positions: dict[object, int] | None = source.memo.get("positions")
    if positions is None:
        pairs = reversed(list(enumerate(source.items)))
        positions = source.memo["positions"] = {_identity(item): at for at, item in pairs}
    return positions.get(_identity(wanted))


@function("contains", ANY, ANY, returns=BOOL, needs="shape", walks=False)
def _contains(collection: Value, wanted: Value) -> Value:
    source = sequence(collection, sets=True)
    if is_known(wanted) and _position(source, wanted) is not None:
        return True
    if is_known(wanted) and is_known(source):
        return False
    if any(isinstance(equal(wanted, item), Unknown) for item in source.items):
        raise Pending
    return False


@function("index", ANY, ANY, returns=NUMBER, needs="shape", walks=False)
def _index(collection: Value, wanted: Value) -> Value:
    source = sequence(collection)
    found = _position(source, wanted) if is_known(wanted) else None
    if not (is_known(wanted) and is_known(source)):
        earlier = source.items[:found]
        if any(isinstance(equal(wanted, item), Unknown) for item in earlier):
            raise Pending
    if found is None:
        raise EvalError("item not found")
    return found


@function("coalesce", Nullable(ANY), rest=Nullable(ANY), needs="nothing", walks=False)
def _coalesce(*values: Value) -> Value:
    # Null has lost its type here, and next to a collection that type would decide the result's.
    is_open = None in values and any(isinstance(value, (Seq, Map)) for value in values)
    candidates, common = (values, ANY) if is_open else unify_values(values)
    for value in candidates:
        if isinstance(value, Unknown):
            return derived("coalesce", *candidates, type=common, not_null=True)
        if value is not None and value != "":
            return value
    raise EvalError("every argument is null or an empty string")


@function("coalescelist", Nullable(ANY), rest=Nullable(ANY), needs="nothing", walks=False)
def _coalescelist(*values: Value) -> Value:
    if any(kind_of(value) not in ("list", "tuple", "any") for value in values):
        raise EvalError("all arguments must be lists or tuples")
    for value in values:
        if value is not None and sequence(value).items:
            return value
    raise EvalError("every argument is null or empty")


@function("one", ANY, needs="nothing", nullable=True, walks=False)
def _one(value: Value) -> Value:
    if isinstance(value, Unknown) or not has_known_length(sequence(value, sets=True)):
        raise Pending(_list_type(value).element)
    items = sequence(value, sets=True).items
    if len(items) > 1:
        raise EvalError("the collection has more than one element")
    return items[0] if items else None


@function("matchkeys", ANY_LIST, ANY_LIST, ANY_LIST, needs="shape")
def _matchkeys(values: Seq, keys: Seq, search: Seq) -> Value:
    if len(values.items) != len(keys.items):
        raise EvalError("keys and values must have the same length")
    left, right = (sequence(side) for side in unify_values([keys, search])[0])
    if not right.items:
        return _like(values, [])
    if not (is_known(values) and is_known(left) and is_known(right)):
        raise Pending(type_of(values))
    wanted = set(map(_identity, right.items))
    pairs = zip(left.items, values.items, strict=True)
    return _like(values, [value for key, value in pairs if _identity(key) in wanted])


@function("range", NUMBER, rest=NUMBER, returns=Type("list", NUMBER))
def _range(*numbers: Number) -> Value:
    if len(numbers) > 3:
        raise EvalError("too many arguments")
    start, end = (0, numbers[0]) if len(numbers) == 1 else numbers[:2]
    step = numbers[2] if len(numbers) == 3 else -1 if end < start else 1
    if end > start if step < 0 else end < start:
        raise EvalError("the step leads away from the end")
    items: list[Value] = []
    current: Value = start
    while binary(">" if step < 0 else "<", current, end) is True:
        if len(items) == MAX_RANGE:
            raise EvalError(f"more than {MAX_RANGE} values")
        items.append(current)
        current = binary("+", current, step)
    return Seq(tuple(items), "list", NUMBER)


@function("alltrue", Type("list", BOOL), returns=BOOL, needs="shape")
def _alltrue(source: Seq) -> Value:
    for item in source.items:
        if isinstance(item, Unknown):
            raise Pending
        if not item:
            return False
    return True


@function("anytrue", Type("list", BOOL), returns=BOOL, needs="shape")
def _anytrue(source: Seq) -> Value:
    if True not in source.items and not is_known(source):
        raise Pending
    return True in source.items
