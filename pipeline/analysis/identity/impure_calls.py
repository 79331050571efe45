"""Where a count or for_each calls a function that has a new result on every run."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pipeline.analysis.identity.counts import WrittenExpression
from pipeline.hcl.syntax import Call, Conditional, Expr, children
from pipeline.terraform.configs.local_values import local_value
from pipeline.terraform.configs.model import Argument, Module
from pipeline.terraform.configs.references import address_of


class ImpureCall(NamedTuple):
    """A call in the local value `holder`, if any. It is made only `when` that holds, if known."""

    holder: str | None
    when: str | None


def impure_call(module: Module, argument: Argument, function: str) -> ImpureCall:
    """Return what all the calls have in common that the argument makes, through local values."""
    calls: set[ImpureCall] = set()
    seen: set[ImpureCall] = set()
    pending = [(WrittenExpression(argument.expr, argument.file), ImpureCall(None, None))]
    for written, place in pending:
        if isinstance(written.expr, Call) and written.expr.name == function:
            calls.add(place)
        if value := local_value(module, address := address_of(written.expr)):
            if (inside := place._replace(holder=address)) not in seen:
                seen.add(inside)
                pending.append((WrittenExpression(value.expr, value.file), inside))
            continue
        for part, when in _parts(written):
            pending.append((written._replace(expr=part), place._replace(when=place.when or when)))
    holders, conditions = {each.holder for each in calls}, {each.when for each in calls}
    return ImpureCall(_only(holders), _only(conditions))


def _parts(written: WrittenExpression) -> Iterator[tuple[Expr, str | None]]:
    """Yield each operand, with the condition under which it is the result if it is a branch."""
    expr = written.expr
    if isinstance(expr, Conditional) and (test := written.inner(expr.condition).quoted):
        yield expr.condition, None
        yield expr.then, f"{test} is true"
        yield expr.otherwise, f"{test} is false"
    else:
        yield from ((each, None) for each in children(expr))


def _only(found: set[str | None]) -> str | None:
    return next(iter(found)) if len(found) == 1 else None
