"""Which conditions of a count are off in every environment, even one that cannot be evaluated."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from pipeline.analysis.identity.counts import CountGate, WrittenExpression, count_parts
from pipeline.analysis.identity.switches import real_calls
from pipeline.conventions import Conventions
from pipeline.hcl.syntax import Binary, Call, Expr, Index, Literal, ObjectOf, Unary
from pipeline.terraform.configs.model import Module
from pipeline.terraform.configs.references import traversal
from pipeline.terraform.evaluation.legacy import is_legacy
from pipeline.terraform.lineage.contexts import Lineage, input_label
from pipeline.terraform.lineage.marks import Origin, Route
from pipeline.terraform.lineage.repetitions import Repetition
from pipeline.terraform.lineage.settings import Calls, decided
from pipeline.terraform.lineage.shapes import Shape
from pipeline.terraform.values.types import PRIMITIVES, kind_of


def is_always_off(module: Module, gate: CountGate) -> bool:
    """Return whether the gate gives no instances, whatever the inputs are."""
    return gate.kind == "on_off" and _is_always(module, gate.condition, not gate.wanted)


def is_off_in_calls(lineage: Lineage, repetition: Repetition, conventions: Conventions) -> bool:
    """Return whether real code calls the module, and each such call closes the block's gate."""
    module = repetition.module
    calls = real_calls(lineage, module, conventions)
    return (
        bool(calls)
        and not any(lineage.inputs.get((module, name)) for name in module.variables)
        and _closing(repetition, calls) == calls
    )


def unused_inputs(lineage: Lineage, repetition: Repetition) -> frozenset[str]:
    """Return the arguments, as routes name them, of the calls that close the block's gate."""
    calls = lineage.callers.get(repetition.module, [])
    closing = _closing(repetition, calls)
    # A route does not tell apart calls of one name, in different modules.
    still_open = {call.address for caller, call in calls if (caller, call) not in closing}
    return frozenset(
        input_label(call, name)
        for _, call in closing
        if call.address not in still_open
        for name in call.body.arguments
    )


def sole_calls(
    lineage: Lineage, module: Module, collection: Shape, routes: Sequence[Route]
) -> dict[Origin, list[str]]:
    """Return, for each origin, the calls around the module without which it would not arrive."""
    reached = cache(lambda label: {each.origin for each in collection.routes(frozenset([label]))})
    return {
        origin: [
            call
            for call, label in _handed_down(lineage, module, via)
            if origin not in reached(label)
        ]
        for origin, via in routes
    }


def _handed_down(lineage: Lineage, module: Module, via: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each call around the module that a route passes, with the label of its argument."""
    inner = [module]
    for label in (name for name in via if name.startswith("module.")):
        address = label.rpartition(".")[0]
        calls = (pair for each in inner for pair in lineage.callers.get(each, ()))
        if not (inner := [caller for caller, call in calls if call.address == address]):
            return
        yield address, label


def _closing(repetition: Repetition, calls: Calls) -> Calls:
    module = repetition.module
    parts = count_parts(module, repetition.declaration) if calls else None
    if not (parts and (gate := parts.gate) and gate.kind == "on_off"):
        return []
    return [c for c in calls if decided(gate.condition.expr, module, [c]) is (not gate.wanted)]


def _is_always(module: Module, test: WrittenExpression, value: bool) -> bool:
    pending, seen = [test.part(module, test.expr)], set()
    while pending:
        test = pending.pop()
        # Local values may refer to each other in a circle.
        if id(test.expr) in seen:
            continue
        seen.add(id(test.expr))
        match test.expr:
            case Binary(operator, left, right) if operator == ("||" if value else "&&"):
                pending += [test.part(module, each) for each in (left, right)]
            case Binary(operator, left, right) if operator == ("!=" if value else "=="):
                if _never_equal(module, *(test.part(module, each).expr for each in (left, right))):
                    return True
            case _ if _looks_up(module, test, value):
                return True
    return False


def _never_equal(module: Module, left: Expr, right: Expr) -> bool:
    """Return whether a literal is compared with another type, which only 0.11 would convert."""
    kinds = {_written_kind(module, each) for each in (left, right)}
    # Two variables may both be null, and nulls are equal whatever their types.
    has_literal = isinstance(left, Literal) or isinstance(right, Literal)
    return has_literal and len(kinds & PRIMITIVES) == 2 and not is_legacy(module)


def _written_kind(module: Module, expr: Expr) -> str:
    """Return the type that its syntax or declaration gives an expression, or else `any`."""
    match expr:
        case Literal(value):
            return kind_of(value)
        case Unary("!", _):
            return "bool"
    match traversal(expr):
        case ["var", name] if name in module.variables:
            declared = module.variables[name].body.arguments.get("type")
            return declared.text if declared else "any"
    return "any"


def _looks_up(module: Module, test: WrittenExpression, value: bool) -> bool:
    match test.expr:
        case Index(table, _):
            defaults: list[Expr] = []
        case Call("lookup", (table, _, *defaults), False):
            pass
        case _:
            return False
    written = test.part(module, table).expr
    return isinstance(written, ObjectOf) and all(
        isinstance(each, Literal) and each.value is value
        for each in (*(entry for _, entry in written.items), *defaults)
    )
