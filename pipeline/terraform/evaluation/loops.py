"""`for` expressions, `%{for}` directives and splats."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from pipeline.hcl.syntax import Expr, For, Splat, TemplateFor
from pipeline.terraform.configs.references import SPLAT_ITEM
from pipeline.terraform.evaluation.access import (
    Lazy,
    Operand,
    entries,
    force,
    reopen,
    split_mark,
    typical_entry,
)
from pipeline.terraform.evaluation.meter import POSITION, STEPS_PER_ITERATION, within_limits
from pipeline.terraform.evaluation.symbols import concatenate, unknown_result
from pipeline.terraform.values.conversion import to_bool, to_string
from pipeline.terraform.values.model import (
    ANY,
    STRING,
    EvalError,
    Map,
    Sensitive,
    Seq,
    Type,
    Unknown,
    Value,
)
from pipeline.terraform.values.types import PRIMITIVES
from pipeline.terraform.values.unknowns import mark

if TYPE_CHECKING:
    from pipeline.terraform.evaluation.expressions import Scope

DUPLICATE_KEY = "two elements give the same key"

Entries = Sequence[tuple[Value, Operand]]


def evaluate_for(expr: For, scope: Scope) -> Value:
    in_order = expr.key is None or expr.grouped
    found, is_sensitive = open_collection(expr.collection, scope, in_order)
    if isinstance(found, Unknown):
        result: Value = _over_unknown(expr, found, scope)
    else:
        result = _over_entries(expr, found, scope)
    return mark(result) if is_sensitive else result


def evaluate_template_for(expr: TemplateFor, scope: Scope) -> Value:
    found, is_sensitive = open_collection(expr.collection, scope)
    if isinstance(found, Unknown):
        (inner,) = _iterations(expr, [typical_entry(found, scope.nesting)], scope)
        result: Value = unknown_result(
            "%{for}", (found, inner.attempt(expr.body)), found.reasons, STRING
        )
    else:
        pieces = [
            split_mark(inner.evaluate(expr.body)) for inner in _iterations(expr, found, scope)
        ]
        is_sensitive = is_sensitive or any(marked for _, marked in pieces)
        result = concatenate([as_text(piece) for piece, _ in pieces])
    return mark(result) if is_sensitive else result


def open_collection(
    expr: Expr, scope: Scope, in_order: bool = True
) -> tuple[Entries | Unknown, bool]:
    """Return the entries to loop over, and whether the collection is sensitive."""
    collection = scope.reach(expr)
    if isinstance(collection, Lazy):
        return entries(collection), False
    collection, is_sensitive = split_mark(within_limits(collection))
    return entries(collection, in_order), is_sensitive


def as_text(value: Value) -> str | Unknown:
    if value is None:
        raise EvalError("null cannot be used as a string")
    if not isinstance(value, Unknown):
        return to_string(value)
    if value.type.kind not in ("any", *PRIMITIVES):
        raise EvalError(f"a {value.type.kind} cannot be used as a string")
    return value


def as_condition(value: Value) -> bool | Unknown:
    if value is None:
        raise EvalError("a condition cannot be null")
    return value if isinstance(value, Unknown) else to_bool(value)


def _iterations(expr: For | TemplateFor, found: Entries, scope: Scope) -> Iterator[Scope]:
    """Yield one scope, rebound for each element."""
    scope.meter.spend(STEPS_PER_ITERATION * len(found))
    inner = scope.child({})
    if expr.key_name and found and type(found[0][0]) is int and scope.context.uses_key(expr):
        scope.meter.trace.add(POSITION)
    for key, element in found:
        if expr.key_name:
            inner.names[expr.key_name] = key
        inner.names[expr.value_name] = element
        yield inner


def _over_unknown(expr: For, collection: Unknown, scope: Scope) -> Unknown:
    scope.meter.may_fail = True
    (inner,) = _iterations(expr, [typical_entry(collection, scope.nesting)], scope)
    parts = [part and inner.attempt(part) for part in (expr.key, expr.value, expr.condition)]
    result = unknown_result("for", (collection, expr.grouped, *parts), collection.reasons)
    keeps_length = expr.condition is None and not expr.grouped
    return replace(result, not_null=True, length=collection.length if keeps_length else None)


def _over_entries(expr: For, found: Entries, scope: Scope) -> Value:
    rows: list[tuple[Value, Value, Value]] = []
    undecided: list[Unknown] = []
    is_sensitive = False
    for inner in _iterations(expr, found, scope):
        keep: bool | Unknown = True
        if expr.condition is not None:
            condition, marked = split_mark(inner.evaluate(expr.condition))
            is_sensitive |= marked
            if (keep := as_condition(condition)) is False:
                continue
        if isinstance(keep, Unknown):
            undecided.append(keep)
            rows.append((expr.key and inner.attempt(expr.key), inner.attempt(expr.value), keep))
            continue
        key: Value = None
        if expr.key is not None:
            key, marked = split_mark(inner.evaluate(expr.key))
            is_sensitive |= marked
            if isinstance(key := as_text(key), Unknown):
                undecided.append(key)
        rows.append((key, inner.evaluate(expr.value), keep))
    result: Value
    if undecided:
        scope.meter.may_fail = True
        reasons = [reason for unknown in undecided for reason in unknown.reasons]
        result = replace(
            unknown_result("for", [expr.grouped, *map(Seq, rows)], reasons), not_null=True
        )
    elif expr.key is None:
        result = Seq(tuple([value for _, value, _ in rows]))
    else:
        result = _grouped(rows) if expr.grouped else _keyed(rows)
    return mark(result) if is_sensitive else result


def _keyed(rows: list[tuple[Value, Value, Value]]) -> Map:
    items = {str(key): value for key, value, _ in rows}
    if len(items) < len(rows):
        raise EvalError(f"{DUPLICATE_KEY} in a for expression")
    return Map(items)


def _grouped(rows: list[tuple[Value, Value, Value]]) -> Map:
    groups: dict[str, list[Value]] = {}
    for key, value, _ in rows:
        groups.setdefault(str(key), []).append(value)
    return Map({key: Seq(tuple(values)) for key, values in groups.items()})


def evaluate_splat(expr: Splat, scope: Scope) -> Value:
    return _splat(expr, reopen(scope.reach(expr.source)), scope)


def _splat(expr: Splat, source: Operand, scope: Scope) -> Value:
    if isinstance(source, Lazy):
        items = source.splatted()
        if isinstance(items, Lazy):
            return _splat_unknown(expr, items, scope)
        if items is not None:
            return Seq(_each(expr, items, scope))
        source = source.force()
    if isinstance(source, Sensitive):
        return mark(_splat(expr, reopen(source.value), scope))
    if source is None:
        return Seq(())
    if isinstance(source, Seq):
        found = entries(source)
        if isinstance(found, Unknown):
            return _splat(expr, found, scope)
        results = _each(expr, source.items, scope)
        return Seq(results, "tuple" if source.kind == "tuple" else "list")
    if isinstance(source, Unknown):
        is_single = source.type.kind not in ("any", "list", "set", "tuple")
        if not (is_single and source.not_null):
            element = typical_entry(source, scope.nesting)[1]
            result = _splat_unknown(expr, element, scope)
            length = None if is_single or source.type.kind == "any" else source.length
            return replace(result, length=length)
    return Seq(_each(expr, [source], scope))


def _splat_unknown(expr: Splat, typical: Unknown | Lazy, scope: Scope) -> Unknown:
    may_fail = scope.meter.may_fail or isinstance(typical, Unknown)
    each = scope.child({SPLAT_ITEM: typical}).attempt(expr.each)
    scope.meter.may_fail = may_fail
    why = each if isinstance(each, Unknown) else force(typical)
    assert isinstance(why, Unknown)
    return replace(unknown_result("splat", (each,), why.reasons, Type("list", ANY)), not_null=True)


def _each(expr: Splat, items: Sequence[Operand], scope: Scope) -> tuple[Value, ...]:
    scope.meter.spend(len(items))
    inner = scope.child({})
    results = []
    for item in items:
        inner.names[SPLAT_ITEM] = item
        results.append(inner.evaluate(expr.each))
    return tuple(results)
