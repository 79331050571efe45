"""Names for the expressions that are evaluated before any module is: lazy, and never failing."""

from __future__ import annotations

from collections.abc import Callable, Collection

from pipeline.terraform.configs.model import Argument
from pipeline.terraform.evaluation.access import Lazy
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.evaluation.expressions import EvalContext
from pipeline.terraform.values.model import Cause, EvalError, Map, Reason, Value
from pipeline.terraform.values.unknowns import derived


class Namespace(Lazy):
    """A name such as `local`, whose members are computed once, when first read."""

    def __init__(self, names: Collection[str], compute: Callable[[str], Value]) -> None:
        self._names = names
        self._compute = compute
        self._values: dict[str, Value] = {}
        self._running: set[str] = set()

    def attribute(self, name: str) -> Value:
        if name not in self._values:
            if name not in self._names:
                raise EvalError(f"{name} is not declared")
            if name in self._running:
                raise EvalError(f"{name} depends on itself")
            self._running.add(name)
            try:
                self._values[name] = self._compute(name)
            finally:
                self._running.discard(name)
        return self._values[name]

    def force(self) -> Value:
        return Map({name: self.attribute(name) for name in self._names})


def value_of(argument: Argument, context: EvalContext) -> Value:
    """Return the argument's value, which is unknown where evaluation fails."""
    try:
        return evaluate_constant(argument.expr, context)
    except EvalError as error:
        reason = Reason(Cause.ERROR, f"{argument.file.path}:{argument.line}: {error}")
        return derived(
            "failed", context.cwd, argument.file.document.text, argument.start, reason=reason
        )
