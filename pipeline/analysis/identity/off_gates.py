"""Which conditions of a count are off in every environment, even one that cannot be evaluated."""

from __future__ import annotations

from pipeline.analysis.identity.counts import CountGate, WrittenExpression
from pipeline.hcl.syntax import Binary, Call, Expr, Index, Literal, ObjectOf
from pipeline.terraform.configs.model import Module


def is_always_off(module: Module, gate: CountGate) -> bool:
    """Return whether the gate gives no instances, whichever entry of a written table it reads."""
    return gate.kind == "on_off" and _is_always(module, gate.condition, not gate.wanted)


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
