"""Where Terraform 0.11 evaluates differently, and which modules are written for it."""

from __future__ import annotations

from decimal import Decimal

from pipeline.hcl.legacy import is_all_quoted, is_written_for_0_11
from pipeline.hcl.syntax import Binary, Call, Expr, Group, Literal, TupleOf, Unary, ungroup
from pipeline.sources.modules.versions import select_version
from pipeline.sources.tree import join
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.model import Module
from pipeline.terraform.values.conversion import to_number
from pipeline.terraform.values.model import ANY, BOOL, EvalError, Seq, Type, Unknown, Value
from pipeline.terraform.values.operators import binary
from pipeline.terraform.values.unknowns import derived

_RELEASES = [f"0.11.{patch}" for patch in range(16)] + ["0.10.8", "0.9.11", "0.8.8", "0.7.13"]
_FLOAT_FUNCTIONS = ("max", "min", "pow", "log", "abs")
_DIGITS = {"true": 1, "false": 0}


def suits_0_11(module: Module) -> bool:
    """Return whether nothing in the module needs a later Terraform."""
    wanted = (
        literal_string(each.body.arguments.get("required_version"))
        for each in module.of_kind("terraform")
    )
    return (
        all(not file.is_json and is_all_quoted(file.document) for file in module.files)
        and not any(each.for_each or each.kind == "moved" for each in module.declarations)
        and all(select_version(_RELEASES, each) for each in wanted if each)
        and not module.tree.is_file(join(module.folder, ".terraform.lock.hcl"))
    )


def interpolates(module: Module) -> bool:
    """Return whether a file has an argument of the form `"${...}"`, as Terraform 0.11 needs."""
    return any(is_written_for_0_11(file.document) for file in module.files)


def is_legacy(module: Module) -> bool:
    """Return whether the module is written for Terraform 0.11, whatever calls it."""
    return interpolates(module) and suits_0_11(module)


def as_number(value: Value) -> Value:
    """Return a bool as the 1 or 0 that a variable held it as, and any other value unchanged."""
    if isinstance(value, bool):
        return int(value)
    return _DIGITS.get(value, value) if isinstance(value, str) else value


def operate(expr: Binary, left: Value, right: Value) -> Value:
    """Return the result of an operator that is neither `&&` nor `||`."""
    left, right = as_number(left), as_number(right)
    if expr.operator in ("==", "!="):
        if isinstance(left, Unknown) or isinstance(right, Unknown):
            return derived(expr.operator, left, right, type=BOOL, not_null=True)
        if isinstance(left, int) or isinstance(right, int):
            left, right = _numeric(left), _numeric(right)
    result = binary(expr.operator, left, right)
    is_whole = expr.operator == "/" and not _is_float(expr)
    return (
        int(result) if is_whole and isinstance(result, Decimal) and result.is_finite() else result
    )


def _numeric(value: Value) -> Value:
    try:
        return to_number(value) if isinstance(value, str) else value
    except EvalError:
        return value


def _is_float(expr: Expr) -> bool:
    """Return whether the arithmetic has a decimal point in it, or a function that gives one."""
    match expr := ungroup(expr):
        case Binary():
            return _is_float(expr.left) or _is_float(expr.right)
        case Unary():
            return _is_float(expr.operand)
        case Literal(value=Decimal()):
            return True
        case Literal(value=int()):
            return expr.end - expr.start > len(str(expr.value))
    return isinstance(expr, Call) and expr.name in _FLOAT_FUNCTIONS


def spliced(expr: TupleOf, value: Value) -> Value:
    """Return the list with those that it interpolates flattened: `["${var.names}"]` is the list."""
    if not isinstance(value, Seq) or not any(type(item) is Group for item in expr.items):
        return value
    if any(isinstance(item, Unknown) and item.type.kind == "list" for item in value.items):
        return derived("concat", *value.items, type=Type("list", ANY), not_null=True)
    parts = [item.items if isinstance(item, Seq) else (item,) for item in value.items]
    return Seq(tuple(item for part in parts for item in part))
