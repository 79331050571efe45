"""Which conditions of a count are off in every environment, even one that cannot be evaluated."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from pipeline.analysis.identity.counts import CountGate, WrittenExpression, count_parts
from pipeline.analysis.identity.switches import real_calls
from pipeline.conventions import Conventions
from pipeline.hcl.syntax import Binary, Call, Expr, Index, Literal, ObjectOf
from pipeline.terraform.configs.model import Module
from pipeline.terraform.lineage.contexts import Lineage, input_label
from pipeline.terraform.lineage.marks import Origin, Route
from pipeline.terraform.lineage.repetitions import Repetition
from pipeline.terraform.lineage.settings import Calls, decided
from pipeline.terraform.lineage.shapes import Shape


def is_always_off(module: Module, gate: CountGate) -> bool:
    """Return whether the gate gives no instances, whichever entry of a written table it reads."""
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
    test = test.part(module, test.expr)
    match test.expr:
        case Binary(operator, left, right) if operator == ("||" if value else "&&"):
            return any(_looks_up(module, test.part(module, e), value) for e in (left, right))
    return _looks_up(module, test, value)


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
