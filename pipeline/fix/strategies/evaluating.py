"""Evaluates code that a strategy has put together, in one use of a module."""

from __future__ import annotations

from pipeline.fix.source.expressions import Code
from pipeline.fix.usage import ModuleUse
from pipeline.terraform.evaluation.meter import MAX_STEPS, LimitReached
from pipeline.terraform.evaluation.symbols import unknown_result
from pipeline.terraform.values.model import Cause, EvalError, Reason, Value


def evaluate(use: ModuleUse, code: Code) -> Value:
    use.module.evaluation.meter.steps_left = MAX_STEPS
    try:
        return use.module.scope.evaluate(code.expr)
    except (EvalError, LimitReached, RecursionError):
        return unknown_result(
            "failed", (code.text,), [Reason(Cause.ERROR, "it cannot be evaluated")]
        )
