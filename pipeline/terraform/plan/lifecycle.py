"""What a `lifecycle` block says: its flags, `ignore_changes` and `replace_triggered_by`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pipeline.hcl.syntax import Expr, GetAttr, Index, Literal, Name, TupleOf, ungroup
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.evaluation.access import split_mark
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.evaluation.symbols import unknown_result
from pipeline.terraform.values.model import EvalError, Map, Seq, Unknown, Value
from pipeline.terraform.values.types import kind_of
from pipeline.terraform.values.unknowns import mark, reasons_in

EVERYTHING = "*"


class _Dotted(str):
    """A step written `.name`. In `ignore_changes` it is not the same as `["name"]`."""


def lifecycle_list(declaration: Declaration, name: str) -> Sequence[Expr]:
    """Return the items of a `lifecycle` argument."""
    argument = declaration.lifecycle(name)
    expr = ungroup(argument.expr) if argument else None
    return expr.items if isinstance(expr, TupleOf) else () if expr is None else (expr,)


def lifecycle_flag(declaration: Declaration, name: str) -> bool | None:
    """Return a bool argument of `lifecycle`, or None if it is absent or not a constant."""
    argument = declaration.lifecycle(name)
    try:
        value = evaluate_constant(argument.expr) if argument else None
    except EvalError:
        return None
    if isinstance(value, str):
        return {"true": True, "false": False}.get(value)
    return value if isinstance(value, bool) else None


def steps_of(expr: Expr, evaluate_key: Callable[[Expr], Value]) -> list[Value]:
    """Return the names and keys of a reference. A quoted one is the syntax of old versions."""
    expr = ungroup(expr)
    if isinstance(expr, GetAttr):
        return [*steps_of(expr.target, evaluate_key), _Dotted(expr.name)]
    if isinstance(expr, Index):
        return [*steps_of(expr.target, evaluate_key), evaluate_key(expr.key)]
    if isinstance(expr, Name):
        return [expr.name]
    if isinstance(expr, Literal) and isinstance(expr.value, str):
        return [int(word) if word.isdecimal() else word for word in expr.value.split(".")]
    raise EvalError("this is not a reference")


def ignored_paths(declaration: Declaration) -> dict[Value, list[list[Value]]]:
    """Return what is ignored within each argument. The key EVERYTHING stands for `all`."""
    paths: dict[Value, list[list[Value]]] = {}
    for expr in lifecycle_list(declaration, "ignore_changes"):
        try:
            name, *rest = steps_of(expr, evaluate_constant)
        except EvalError:
            continue
        paths.setdefault(EVERYTHING if name == "all" else name, []).append(rest)
    return paths


def with_ignored_part(
    before: Value, after: Value, path: Sequence[Value], is_untyped: bool
) -> Value:
    """Return `after`, with what `before` holds at the path.

    In an argument of no fixed type an object is just that; elsewhere it may be a block whose
    unset members we leave out, or become a map in a provider we know nothing of.
    """
    if not path:
        return before
    (old, old_marked), (new, new_marked) = split_mark(before), split_mark(after)
    if isinstance(old, Unknown) or isinstance(new, Unknown):
        return _with_ignored_unknown(old, new, after)
    key, rest = path[0], path[1:]
    result: Value = new
    if isinstance(key, int) and isinstance(old, Seq) and isinstance(new, Seq):
        if key < min(len(old.items), len(new.items)):
            items = list(new.items)
            items[key] = with_ignored_part(old.items[key], items[key], rest, is_untyped)
            result = Seq(tuple(items), new.kind, new.element)
    elif isinstance(key, str) and (isinstance(old, Map) or isinstance(new, Map)):
        result = _with_ignored_key(old, new, key, rest, is_untyped)
    return mark(result) if old_marked or new_marked else result


def _with_ignored_unknown(old: Value, new: Value, after: Value) -> Value:
    """Return the value after, where a part of one that we lack is ignored.

    A difference between the two then proves nothing.
    """
    if old == new or (isinstance(new, Unknown) and not isinstance(old, Unknown)):
        return after
    result = unknown_result("ignoring", (old, new), reasons_in(Seq((old, new))))
    return mark(result) if after is not new else result


def _with_ignored_key(
    old: Value, new: Value, key: str, rest: Sequence[Value], is_untyped: bool
) -> Value:
    was = old.items if isinstance(old, Map) else {}
    items = dict(new.items) if isinstance(new, Map) else {}
    is_map = "map" in (kind_of(old), kind_of(new))
    if isinstance(key, _Dotted):
        if is_map or (is_untyped and not (key in was and key in items)):
            return new
    elif is_untyped and kind_of(new) != "map":
        # Terraform takes only maps apart by key; given an object, it ignores all of it.
        return new if rest else old
    elif is_untyped and old is None:
        return new
    if rest:
        if key in was and key in items:
            items[key] = with_ignored_part(was[key], items[key], rest, is_untyped)
    elif key in was:
        items[str(key)] = was[key]
    else:
        items.pop(key, None)
    if not items and (old is None or new is None):
        return None
    shape = new if isinstance(new, Map) else old
    assert isinstance(shape, Map)
    return Map(items, shape.kind, shape.element)
