"""What-if changes to a configuration, without rewriting or parsing it again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pipeline.hcl.syntax import Expr, walk
from pipeline.terraform.environments import Input
from pipeline.terraform.evaluation.access import Subject, force
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.evaluation.expressions import HANDLERS, Context, Handler, Scope
from pipeline.terraform.values import Value


class Edit(NamedTuple):
    """`change` is applied to the node's value each time the node is evaluated."""

    node: Expr
    change: Callable[[Value], Value]


class Edits:
    """Nodes are matched by identity. Only the kinds of node that are edited pay for a look-up."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        self.given = edits
        self._edits = {id(edit.node): edit for edit in edits}
        self._applied: set[int] = set()
        kinds = {type(edit.node) for edit in edits}
        self.handlers = {**HANDLERS, **{kind: self._editing(HANDLERS[kind]) for kind in kinds}}

    def was_applied(self, node: Expr) -> bool:
        """Whether an edited node has been evaluated at all, so far."""
        return id(node) in self._applied

    def of_input(self, given: Input) -> Value:
        """The value of a root variable, which was computed before the edits were known."""
        if not self._edits or given.argument is None:
            return given.value
        expr = given.argument.expr
        if id(expr) in self._edits:
            return self._apply(expr, given.value)
        if any(id(node) in self._edits for node in walk(expr)):
            return evaluate_constant(expr, Context(handlers=self.handlers))
        return given.value

    def _editing(self, handler: Handler) -> Handler:
        def handle(expr: Expr, scope: Scope) -> Subject:
            subject = handler(expr, scope)
            return self._apply(expr, force(subject)) if id(expr) in self._edits else subject

        return handle

    def _apply(self, node: Expr, value: Value) -> Value:
        self._applied.add(id(node))
        return self._edits[id(node)].change(value)
