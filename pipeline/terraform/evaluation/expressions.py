"""Evaluates expressions. What names mean comes from an `EvalContext`."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from pipeline.hcl import syntax
from pipeline.hcl.parser import parse_template
from pipeline.hcl.syntax import Expr, For, HclError, TemplateFor
from pipeline.sources.tree import MemoryTree, Tree
from pipeline.terraform.configs.references import SPLAT_ITEM, FreeNames, outline, references
from pipeline.terraform.configs.tools import Tool
from pipeline.terraform.evaluation.access import Lazy, Operand, attribute, force, index, split_mark
from pipeline.terraform.evaluation.calls import evaluate_call
from pipeline.terraform.evaluation.conditions import evaluate_conditional, evaluate_logic
from pipeline.terraform.evaluation.legacy import operate
from pipeline.terraform.evaluation.loops import (
    as_text,
    evaluate_for,
    evaluate_splat,
    evaluate_template_for,
)
from pipeline.terraform.evaluation.meter import CHARACTERS_PER_STEP, LimitReached, Meter
from pipeline.terraform.evaluation.symbols import concatenate, unknown_result
from pipeline.terraform.values.model import Cause, EvalError, Map, Reason, Seq, Unknown, Value
from pipeline.terraform.values.operators import binary, unary
from pipeline.terraform.values.unknowns import mark

ExtraFunction: TypeAlias = Callable[[Sequence[Value]], Value]
Handler: TypeAlias = Callable[[Any, "Scope"], Operand]
Handlers: TypeAlias = Mapping[type, Handler]

_NO_FILES = MemoryTree({})
_MAX_TEMPLATE_DEPTH = 16
_STEPS_PER_TEMPLATE = 50


class _Invariant(NamedTuple):
    node: Expr
    value: Operand
    trace: set[Hashable]
    may_fail: bool


def _nothing_named(name: str) -> Operand:
    # The name is not quoted: it may be a secret whose quotes were lost.
    raise EvalError("nothing can be referred to here; are quotes missing?")


class EvalContext:
    """What the expressions of one module instance or file share. It is the functions' host.

    `resolve` gives what a name stands for, or raises EvalError. `functions` are extra ones, and
    take precedence. File functions read `tree`, relative to `cwd`. With `is_legacy`, operators are
    those of Terraform 0.11.
    """

    def __init__(
        self,
        resolve: Callable[[str], Operand] = _nothing_named,
        *,
        tree: Tree = _NO_FILES,
        cwd: str = ".",
        functions: Mapping[str, ExtraFunction] = {},
        meter: Meter | None = None,
        handlers: Handlers | None = None,
        free_names: FreeNames | None = None,
        tool: Callable[[], Tool | None] = lambda: None,
        is_legacy: bool = False,
    ) -> None:
        self.resolve = resolve
        self.tree = tree
        self.cwd = cwd
        self.functions = functions
        self.meter = meter or Meter()
        self.handlers = handlers or HANDLERS
        self.free_names = free_names or FreeNames()
        self.tool = tool
        self.is_legacy = is_legacy
        self.invariants: dict[int, _Invariant] = {}
        self._templates_open = 0

    def spend(self, steps: int) -> None:
        self.meter.spend(steps)

    def render(self, template_text: str, variables: Mapping[str, Value]) -> Value:
        if self._templates_open >= _MAX_TEMPLATE_DEPTH:
            raise LimitReached(f"templates include each other more than {_MAX_TEMPLATE_DEPTH} deep")
        self.meter.spend(_STEPS_PER_TEMPLATE + len(template_text) // CHARACTERS_PER_STEP)
        try:
            template = _parse_template(template_text)
        except HclError as error:
            raise EvalError(f"the template does not parse: {error}") from None
        inner = EvalContext(
            tree=self.tree,
            cwd=self.cwd,
            functions=self.functions,
            meter=self.meter,
            free_names=self.free_names,
            tool=self.tool,
        )
        inner._templates_open = self._templates_open + 1
        return Scope(inner, dict(variables)).evaluate(template)

    def uses_key(self, loop: For | TemplateFor) -> bool:
        parts = (loop.key, loop.value) if isinstance(loop, For) else (loop.body,)
        return any(part and loop.key_name in self.free_names.of(part) for part in parts)


_parse_template = lru_cache(maxsize=64)(parse_template)


class Scope:
    """A context, and the names that `count`, `for_each`, `dynamic` and `for` have bound."""

    __slots__ = ("_handlers", "context", "meter", "names", "nesting")

    def __init__(
        self, context: EvalContext, names: dict[str, Operand] | None = None, nesting: int = 0
    ) -> None:
        self.context = context
        self.meter = context.meter
        self.names = {} if names is None else names
        self.nesting = nesting
        self._handlers = context.handlers

    def child(self, names: dict[str, Operand]) -> Scope:
        return Scope(self.context, self.names | names, self.nesting + 1)

    def reach(self, expr: Expr) -> Operand:
        """Return the value as `evaluate` does, but leave a block or instance unevaluated."""
        return self._handlers[type(expr)](expr, self)

    def evaluate(self, expr: Expr) -> Value:
        """Return the expression's value. Raises EvalError or LimitReached."""
        operand = self._handlers[type(expr)](expr, self)
        if type(operand) in _PLAIN:
            return operand  # type: ignore[return-value]
        return force(operand)

    def attempt(self, expr: Expr) -> Value:
        """Return the value, or an unknown for an error: Terraform may never evaluate it."""
        try:
            return self.evaluate(expr)
        except EvalError as error:
            self.meter.may_fail = True
            return self.opaque([expr], Reason(Cause.ERROR, str(error)))

    def opaque(self, exprs: Sequence[Expr], reason: Reason) -> Unknown:
        """Return an unknown for what we cannot evaluate, the same while its inputs are."""
        inputs: list[Value] = [outline(expr) for expr in exprs]
        for reference in [found for expr in exprs for found in references(expr)]:
            try:
                inputs.append(unknown_result("input", (self.evaluate(reference),), ()))
            except (EvalError, LimitReached, RecursionError):
                inputs.append(None)
        return unknown_result("opaque", inputs, [reason])

    def size_of(self, operand: Operand) -> int | None:
        """Return the length, where it can be had without looking at the elements."""
        if isinstance(operand, Lazy):
            found = operand.entries()
            return None if found is None else len(found)
        if isinstance(operand, Seq | Map) and operand.kind != "set":
            return len(operand.items)
        return None


_PLAIN = frozenset({str, int, bool, type(None), Seq, Map, Unknown})


def _name(expr: syntax.Name, scope: Scope) -> Operand:
    name = expr.name
    return scope.names[name] if name in scope.names else scope.context.resolve(name)


def _template(expr: syntax.Template, scope: Scope) -> Value:
    pieces: list[str | Unknown] = []
    is_sensitive = False
    for part in expr.parts:
        value = scope.evaluate(part)
        if type(value) is not str:
            value, marked = split_mark(value)
            is_sensitive |= marked
            value = as_text(value)
            if isinstance(value, Unknown) and not value.not_null:
                scope.meter.may_fail = True
        pieces.append(value)
    text = concatenate(pieces)
    if type(text) is str and len(text) > CHARACTERS_PER_STEP:
        scope.meter.spend(len(text) // CHARACTERS_PER_STEP)
    return mark(text) if is_sensitive else text


def _binary(expr: syntax.Binary, scope: Scope) -> Value:
    if expr.operator in ("&&", "||"):
        return evaluate_logic(expr, scope)
    left, right = scope.evaluate(expr.left), scope.evaluate(expr.right)
    if scope.context.is_legacy:
        result = operate(expr, left, right)
    else:
        result = binary(expr.operator, left, right)
    if type(result) is Unknown and expr.operator not in ("==", "!="):
        scope.meter.may_fail = True
    return result


def _object(expr: syntax.ObjectOf, scope: Scope) -> Value:
    items: dict[str, Value] = {}
    undecided: list[tuple[Unknown, Value]] = []
    is_sensitive = False
    for key_expr, value_expr in expr.items:
        key = scope.evaluate(key_expr)
        if type(key) is not str:
            key, marked = split_mark(key)
            is_sensitive |= marked
            key = as_text(key)
        if isinstance(key, Unknown):
            undecided.append((key, scope.evaluate(value_expr)))
        else:
            items[key] = scope.evaluate(value_expr)
    result: Value = Map(items)
    if undecided:
        reasons = [reason for key, _ in undecided for reason in key.reasons]
        result = replace(
            unknown_result("object", (result, *map(Seq, undecided)), reasons), not_null=True
        )
    return mark(result) if is_sensitive else result


def _once(handler: Handler) -> Handler:
    """Return a handler that evaluates a node only once if it reads no instance's or loop's names.

    That keeps `element(x[*].id, count.index)` linear in the number of instances.
    """

    def handle(expr: Expr, scope: Scope) -> Operand:
        context, meter = scope.context, scope.meter
        if not scope.names or not context.free_names.of(expr).isdisjoint(scope.names):
            return handler(expr, scope)
        known = context.invariants.get(id(expr))
        if known is None:
            outer = meter.trace, meter.may_fail
            meter.trace, meter.may_fail = set(), False
            try:
                value = handler(expr, Scope(context, nesting=scope.nesting))
                known = _Invariant(expr, value, meter.trace, meter.may_fail)
                context.invariants[id(expr)] = known
            finally:
                meter.trace, meter.may_fail = outer
        meter.trace |= known.trace
        meter.may_fail |= known.may_fail
        return known.value

    return handle


HANDLERS: Handlers = {
    syntax.Literal: lambda expr, _: expr.value,
    syntax.Name: _name,
    syntax.GetAttr: lambda expr, scope: attribute(scope.reach(expr.target), expr.name, scope.meter),
    syntax.Index: lambda expr, scope: index(
        scope.reach(expr.target), scope.evaluate(expr.key), scope.meter
    ),
    syntax.Group: lambda expr, scope: scope.reach(expr.inner),
    syntax.Template: _template,
    syntax.TemplateIf: evaluate_conditional,
    syntax.TemplateFor: evaluate_template_for,
    syntax.SplatItem: lambda _, scope: scope.names[SPLAT_ITEM],
    syntax.Splat: _once(evaluate_splat),
    syntax.Call: _once(evaluate_call),
    syntax.Unary: lambda expr, scope: unary(expr.operator, scope.evaluate(expr.operand)),
    syntax.Binary: _binary,
    syntax.Conditional: _once(evaluate_conditional),
    syntax.TupleOf: _once(lambda expr, scope: Seq(tuple([scope.evaluate(x) for x in expr.items]))),
    syntax.ObjectOf: _once(_object),
    syntax.For: _once(evaluate_for),
}
