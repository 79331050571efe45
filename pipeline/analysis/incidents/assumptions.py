"""Evaluation of a past revision, with Terraform 0.11's lists and optionally feature flags on.

A feature flag is a condition that chooses between a collection and nothing. It is assumed to be on
only if its value is unknown, or depends on the workspace or on a default of the root module, which
whoever runs Terraform may override.
"""

from __future__ import annotations

from collections.abc import Iterable

from pipeline.hcl.syntax import Call, Conditional, For, GetAttr, Name, TupleOf
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.evaluation.access import Operand, force
from pipeline.terraform.evaluation.edits import Edit
from pipeline.terraform.evaluation.environment import DEFAULT, Environment
from pipeline.terraform.evaluation.expressions import HANDLERS, Scope
from pipeline.terraform.evaluation.legacy import spliced
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.states.inferred import InferredState
from pipeline.terraform.values.model import EvalError, Map, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import peel

DEFAULTED = "defaulted"
"""The mark in a trace for a value that may be overridden from outside the repository."""


def state_of(
    loader: Loader,
    environment: Environment,
    catalogue: Catalogue,
    settable: Iterable[str],
    flags_on: bool,
) -> InferredState:
    """Return an evaluation of the environment as if it had been applied.

    `settable` names the root module's variables whose defaults may have been overridden.
    `flags_on` assumes that feature flags are on.
    """

    def note_default(value: Value) -> Value:
        evaluation.meter.trace.add(DEFAULTED)
        return value

    variables = loader.module(environment.module).variables
    defaults = (variables[name].body.arguments.get("default") for name in settable)
    edits = [Edit(default.expr, note_default) for default in defaults if default]
    state = InferredState(loader, environment, catalogue, edits)
    evaluation = state.configuration
    handlers = evaluation.edits.handlers
    tuple_of = handlers[TupleOf]

    def legacy_list(expr: TupleOf, scope: Scope) -> Operand:
        value = tuple_of(expr, scope)
        return spliced(expr, value) if isinstance(value, Seq) else value

    handlers[TupleOf] = legacy_list
    if environment.workspace == DEFAULT:
        handlers[GetAttr] = _attribute
    if flags_on:
        handlers |= {Conditional: _conditional, Call: _call, For: _for}
    return state


def _attribute(expr: GetAttr, scope: Scope) -> Operand:
    """Return the attribute's value, noting in the trace if it is the workspace."""
    if expr.name == "workspace" and type(expr.target) is Name:
        scope.meter.trace.add(DEFAULTED)
    return HANDLERS[GetAttr](expr, scope)


def _is_empty(value: Value) -> bool:
    value = peel(value)
    return not value.items if isinstance(value, Seq | Map) else value in (None, 0, "0")


def _conditional(expr: Conditional, scope: Scope) -> Operand:
    """Return the conditional's value, or its non-empty branch if it is a feature flag."""
    meter = scope.meter
    outer, meter.trace = meter.trace, set()
    try:
        condition = peel(scope.attempt(expr.condition))
        is_defaulted = DEFAULTED in meter.trace
    finally:
        meter.trace |= outer
    if not isinstance(condition, Unknown):
        result = force(HANDLERS[Conditional](expr, scope))
        if not (is_defaulted and _is_empty(result)):
            return result
    then = scope.attempt(expr.then)
    return scope.attempt(expr.otherwise) if _is_empty(then) else then


def _call(expr: Call, scope: Scope) -> Operand:
    """Return the call's value, leaving unknown lists out of a `concat`.

    The known elements keep their order whatever the unknown lists hold.
    """
    if expr.name != "concat" or expr.expand:
        return HANDLERS[Call](expr, scope)
    parts = [peel(scope.attempt(argument)) for argument in expr.args]
    lists = [part for part in parts if isinstance(part, Seq)]
    if not lists:
        raise EvalError("none of the lists is known")
    return Seq(tuple(item for part in lists for item in part.items))


def _for(expr: For, scope: Scope) -> Operand:
    """Return the loop's value, ignoring a filter that is a feature flag.

    A filter that reads no element keeps all of them or none.
    """
    result = force(HANDLERS[For](expr, scope))
    gate = expr.condition
    if gate is None or scope.context.free_names.of(gate) & {expr.key_name, expr.value_name}:
        return result
    is_closed = _is_empty(result) and DEFAULTED in scope.meter.trace
    if is_closed or isinstance(result, Unknown):
        return HANDLERS[For](expr._replace(condition=None), scope)
    return result
