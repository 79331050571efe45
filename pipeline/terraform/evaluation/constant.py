"""Expressions outside any module: defaults, variable files and Terragrunt's configuration."""

from __future__ import annotations

from pipeline.hcl.syntax import Expr
from pipeline.terraform.evaluation.expressions import EvalContext, Scope
from pipeline.terraform.evaluation.meter import LimitReached, within_limits
from pipeline.terraform.values.model import Cause, Reason, Value


def evaluate_constant(expr: Expr, context: EvalContext | None = None) -> Value:
    """Return the expression's value, which is unknown past a limit. Raises only EvalError.

    Without a `context` the expression can refer to nothing. Expressions that share a context
    share one budget of steps.
    """
    scope = Scope(context or EvalContext())
    try:
        return within_limits(scope.evaluate(expr))
    except LimitReached as limit:
        return scope.opaque([expr], Reason(Cause.LIMIT, str(limit)))
    except RecursionError:
        return scope.opaque([expr], Reason(Cause.LIMIT, "an expression is nested too deeply"))
