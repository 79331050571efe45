"""What a `variable` or `output` block does to a value: type, defaults and sensitivity."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from pipeline.hcl.syntax import Literal, ungroup
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.evaluation.expressions import EvalContext
from pipeline.terraform.evaluation.symbols import unknown_result
from pipeline.terraform.values.conversion import convert
from pipeline.terraform.values.model import ANY, Cause, EvalError, Reason, Type, Unknown, Value
from pipeline.terraform.values.types import parse_type, type_of
from pipeline.terraform.values.unknowns import is_sensitive, mark, peel

if TYPE_CHECKING:
    from pipeline.terraform.evaluation.root import Evaluation


def flag(declaration: Declaration, name: str) -> bool | None:
    """Return a bool argument that is written as a literal, or None."""
    argument = declaration.body.arguments.get(name)
    expr = ungroup(argument.expr) if argument else None
    return expr.value in (True, "true") if isinstance(expr, Literal) else None


def root_value(variable: Declaration, evaluation: Evaluation) -> tuple[Value, bool]:
    """Return the environment's value, and whether there is one.

    A required variable always has one.
    """
    given = evaluation.environment.variables.get(variable.name)
    if given is not None:
        return evaluation.edits.of_input(given), True
    if "default" in variable.body.arguments:
        return None, False
    reasons = frozenset([Reason(Cause.INPUT, variable.address)])
    return Unknown(variable.address, reasons), True


def as_declared(declaration: Declaration, value: Value, evaluation: Evaluation) -> Value:
    """Return the value in the type, and with the sensitivity, that its block declares."""
    type_ = _declared_type(declaration, evaluation)
    try:
        value = convert(value, type_)
    except EvalError as error:
        raise EvalError(f"{declaration.address} does not fit its type: {error}") from None
    if isinstance(value, Unknown) and flag(declaration, "nullable") is False:
        value = replace(value, not_null=True)
    if flag(declaration, "ephemeral"):
        value = as_ephemeral(declaration.address, value)
    return mark(value) if flag(declaration, "sensitive") else value


def as_ephemeral(address: str, value: Value) -> Value:
    """Return an unknown that stands for an ephemeral value, which no plan or state holds."""
    reasons = [Reason(Cause.EPHEMERAL, address)]
    result = unknown_result("ephemeral", (value,), reasons, type_of(peel(value)))
    return mark(result) if is_sensitive(value) else result


def _declared_type(declaration: Declaration, evaluation: Evaluation) -> Type:
    constraint = declaration.body.arguments.get("type")
    if constraint is None:
        return ANY
    # The default of an `optional()` is open to edits.
    is_edited = evaluation.edits.may_lie_within(constraint.expr)
    types = evaluation.edited_types if is_edited else evaluation.common.declared_types
    if declaration not in types:
        context = EvalContext(handlers=evaluation.edits.handlers)
        types[declaration] = parse_type(
            constraint.expr, partial(evaluate_constant, context=context)
        )
    return types[declaration]
