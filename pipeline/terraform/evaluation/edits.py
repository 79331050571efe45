"""What-if changes to a configuration, without rewriting or parsing it again."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pipeline.hcl.syntax import Expr, ObjectOf, TupleOf, walk
from pipeline.terraform.evaluation.access import Operand, force
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.evaluation.environment import Input
from pipeline.terraform.evaluation.expressions import HANDLERS, EvalContext, Handler, Scope
from pipeline.terraform.evaluation.literals import Literals
from pipeline.terraform.values.model import Value


class Edit(NamedTuple):
    """A what-if change to one expression. `change` gets its value each time it is evaluated."""

    node: Expr
    change: Callable[[Value], Value]


class Edits:
    """An evaluation's edits, as the handlers that apply them.

    Nodes are matched by identity. Only the kinds of node that are edited pay for a look-up.
    """

    def __init__(self, edits: Sequence[Edit], literals: Literals) -> None:
        self.given = edits
        self._edits = {id(edit.node): edit for edit in edits}
        self._starts = sorted(edit.node.start for edit in edits)
        self.handlers = dict(HANDLERS)
        for kind in (TupleOf, ObjectOf):
            self.handlers[kind] = self._sharing(HANDLERS[kind], literals)
        for edited in {type(edit.node) for edit in edits}:
            self.handlers[edited] = self._editing(self.handlers[edited])

    def may_lie_within(self, expr: Expr) -> bool:
        """Return whether an edit may be inside the expression.

        It goes by offsets alone, so an edit at the same place in another file counts too.
        """
        at = bisect_left(self._starts, expr.start)
        return at < len(self._starts) and self._starts[at] <= expr.end

    def of_input(self, given: Input) -> Value:
        """Return the value of a root variable, which was computed before the edits were known."""
        if not self._edits or given.argument is None:
            return given.value
        expr = given.argument.expr
        if any(id(node) in self._edits for node in walk(expr) if node is not expr):
            return evaluate_constant(expr, EvalContext(handlers=self.handlers))
        return self._apply(expr, given.value) if id(expr) in self._edits else given.value

    def _sharing(self, handler: Handler, literals: Literals) -> Handler:
        def handle(expr: Expr, scope: Scope) -> Operand:
            value = literals.of(expr)
            return handler(expr, scope) if value is None or self.may_lie_within(expr) else value

        return handle

    def _editing(self, handler: Handler) -> Handler:
        def handle(expr: Expr, scope: Scope) -> Operand:
            operand = handler(expr, scope)
            return self._apply(expr, force(operand)) if id(expr) in self._edits else operand

        return handle

    def _apply(self, node: Expr, value: Value) -> Value:
        return self._edits[id(node)].change(value)
