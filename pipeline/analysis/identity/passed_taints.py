"""The arguments of module calls that bring a value which is unknown at plan time into a block."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.local_values import through_locals
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.references import references, traversal
from pipeline.terraform.lineage.budget import Budget
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.lineage.marks import Taint
from pipeline.terraform.lineage.repetitions import Repetition
from pipeline.terraform.lineage.shapes import NOTHING, Shape


class Passing(NamedTuple):
    """An `argument` of a `call` in the module `caller`."""

    caller: Module
    call: Declaration
    argument: Argument


def passings(lineage: Lineage, repetition: Repetition, taint: Taint) -> list[Passing]:
    """Return where the value enters: the calls that pass it, without having been passed it."""
    found, seen = [], set()
    for each in (pending := _passing(lineage, repetition.module, repetition.argument.expr, taint)):
        if (key := (each.call, each.argument.name)) not in seen:
            seen.add(key)
            further = _passing(lineage, each.caller, each.argument.expr, taint)
            pending += further
            found += [] if further else [each]
    return found


def _passing(lineage: Lineage, module: Module, expr: Expr, taint: Taint) -> list[Passing]:
    """Return the module's calls that have the value in a variable which the expression reads."""
    return [
        Passing(caller, call, call.body.arguments[name])
        for name, *steps in _variables_read(module, expr)
        for caller, call in lineage.callers.get(module, ())
        if name in call.body.arguments
        for given in [lineage.contexts[caller].argument(call, name)]
        if Budget().attempt(partial(_holds, given, steps, taint)) is True
    ]


def _variables_read(module: Module, expr: Expr) -> Iterator[list[str]]:
    """Yield the name of each variable that it reads, also through locals, and then attributes."""
    values = filter(None, through_locals(module, [expr]).values())
    for each in (expr, *(value.expr for value in values)):
        for root, *names in filter(None, map(traversal, references(each))):
            if root == "var" and names:
                yield names


def _holds(given: Shape, steps: list[str], taint: Taint) -> bool:
    for name in steps:
        given = given.attribute(name) or NOTHING
    return any(
        type(mark) is Taint
        and mark.declaration is taint.declaration
        and mark.subject == taint.subject
        for mark in given.all_marks
    )
