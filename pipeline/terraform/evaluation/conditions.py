"""Expressions that choose: conditionals, `&&` and `||`, `try` and `can`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, TypeGuard

from pipeline.hcl.syntax import Binary, Call, Conditional, Expr, TemplateIf
from pipeline.terraform.evaluation.access import split_mark
from pipeline.terraform.evaluation.loops import as_condition
from pipeline.terraform.evaluation.symbols import awaits_apply, unknown_result
from pipeline.terraform.values.conversion import convert, unify
from pipeline.terraform.values.model import (
    ANY,
    BOOL,
    Cause,
    EvalError,
    Map,
    Reason,
    Seq,
    Type,
    Unknown,
    Value,
)
from pipeline.terraform.values.operators import binary
from pipeline.terraform.values.types import type_of
from pipeline.terraform.values.unknowns import is_known, mark, reasons_in, symbol_of

if TYPE_CHECKING:
    from pipeline.terraform.evaluation.expressions import Scope

_SIZED = ("tuple", "object")


def evaluate_conditional(expr: Conditional | TemplateIf, scope: Scope) -> Value:
    value, is_sensitive = split_mark(scope.evaluate(expr.condition))
    condition = as_condition(value)
    if isinstance(condition, Unknown):
        then, then_marked = split_mark(scope.attempt(expr.then))
        otherwise, otherwise_marked = split_mark(scope.attempt(expr.otherwise))
        result, marked = _either(condition, then, otherwise), then_marked or otherwise_marked
    else:
        taken, other = (expr.then, expr.otherwise) if condition else (expr.otherwise, expr.then)
        result, marked = split_mark(scope.evaluate(taken))
        if type(result) is not str and result is not None:
            unused, unused_marked = split_mark(_not_taken(other, scope))
            result, marked = _in_common_type(result, unused), marked or unused_marked
    return mark(result) if is_sensitive or marked else result


def _not_taken(expr: Expr, scope: Scope) -> Value:
    """Return the branch not taken. It lends the result its type and marks, and nothing else."""
    meter = scope.meter
    outer = meter.trace, meter.may_fail
    meter.trace = set()
    try:
        return scope.evaluate(expr)
    except EvalError:
        return None
    finally:
        meter.trace, meter.may_fail = outer


def _common_type(one: Value, other: Value) -> Type:
    return unify([type_of(one), type_of(other)]) or ANY


def _in_common_type(value: Value, unused: Value) -> Value:
    """Return the value in the type that both branches share, if they have one.

    Our types are less exact than Terraform's, so a mismatch is not held against the code.
    """
    if unused is None or (type(value) is type(unused) and not isinstance(value, Seq | Map)):
        return value
    if isinstance(value, Unknown) and value.type == ANY and type_of(unused).kind in _SIZED:
        # It may be a list or a map of any length, which the other branch's type would deny.
        return value
    try:
        return convert(value, _common_type(value, unused))
    except EvalError:
        return value


def _either(condition: Unknown, then: Value, otherwise: Value) -> Value:
    is_known_to_terraform = all(
        reason.cause is not Cause.AFTER_APPLY for reason in condition.reasons
    )
    if symbol_of(then) == symbol_of(otherwise) and (is_known_to_terraform or type(then) is int):
        return then
    if isinstance(then, Seq | Map) and not then.items and symbol_of(then) == symbol_of(otherwise):
        return then
    is_typed = not any(isinstance(v, Unknown) and v.type == ANY for v in (then, otherwise))
    common = _common_type(then, otherwise) if is_typed else ANY
    result = unknown_result("if", (condition, then, otherwise), condition.reasons, common)
    if type(then) is int and type(otherwise) is int:
        result = replace(result, bounds=(min(then, otherwise), max(then, otherwise)))
    if _has_length(then) and _has_length(otherwise) and len(then.items) == len(otherwise.items):
        result = replace(result, length=len(then.items))
    return replace(result, not_null=_is_not_null(then) and _is_not_null(otherwise))


def _has_length(value: Value) -> TypeGuard[Seq | Map]:
    return isinstance(value, Seq | Map) and (value.kind != "set" or is_known(value))


def _is_not_null(value: Value) -> bool:
    return value.not_null if isinstance(value, Unknown) else value is not None


def evaluate_logic(expr: Binary, scope: Scope) -> Value:
    """Return the result of `&&` or `||`.

    Either operand can decide it, and then an error in the other does not count.
    """
    deciding = expr.operator == "||"
    operands: list[Value] = []
    failure: EvalError | None = None
    for side in (expr.left, expr.right):
        is_decided = any(split_mark(operand)[0] is deciding for operand in operands)
        try:
            operands.append(_not_taken(side, scope) if is_decided else scope.evaluate(side))
        except EvalError as error:
            failure = failure or error
    if failure is None:
        return binary(expr.operator, operands[0], operands[1])
    if operands and isinstance(unknown := split_mark(operands[0])[0], Unknown):
        scope.meter.may_fail = True
        return unknown_result(expr.operator, operands, unknown.reasons, BOOL)
    result = binary(expr.operator, operands[0], not deciding) if operands else None
    if split_mark(result)[0] is deciding:
        return result
    raise failure


def evaluate_try(expr: Call, scope: Scope) -> Value:
    for place, argument in enumerate(expr.args):
        try:
            value, doubts = _probe(argument, scope)
        except EvalError:
            continue
        if not doubts:
            return value
        rest = [scope.attempt(later) for later in expr.args[place + 1 :]]
        result = unknown_result("try", (value, *rest), doubts)
        return mark(result) if split_mark(value)[1] else result
    raise EvalError("no argument of try succeeded")


def evaluate_can(expr: Call, scope: Scope) -> Value:
    if len(expr.args) != 1:
        raise EvalError("can takes one argument")
    try:
        value, doubts = _probe(expr.args[0], scope)
    except EvalError:
        return False
    return replace(unknown_result("can", (value,), doubts, BOOL), not_null=True) if doubts else True


def _probe(expr: Expr, scope: Scope) -> tuple[Value, frozenset[Reason]]:
    """Return the value, and why we cannot say that Terraform would accept it.

    Terraform itself gives no verdict on a value with any part known only after apply.
    """
    meter = scope.meter
    outer = meter.may_fail, meter.is_probing
    meter.may_fail, meter.is_probing = False, True
    try:
        value = scope.evaluate(expr)
        reasons = frozenset(reasons_in(value))
        if meter.may_fail:
            return value, reasons
        return value, frozenset(filter(awaits_apply, reasons))
    finally:
        meter.may_fail, meter.is_probing = outer
