"""Errors that an edit brings into a configuration, even where no instance reads the faulty part.

An error that was there before is left out: that configuration was applied, so it is more likely
tfaudit's own, or that of another version.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from pipeline.terraform.configs.addresses import EVERY
from pipeline.terraform.configs.dependencies import named
from pipeline.terraform.configs.model import Argument, Declaration
from pipeline.terraform.evaluation.cells import Cell
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.schema_errors import schema_errors
from pipeline.terraform.plan.static_errors import DECLARABLE, static_errors
from pipeline.terraform.values.model import Cause, Value
from pipeline.terraform.values.unknowns import is_sensitive, reasons_in, unmark

# An error has a place only where a whole value fails, and not a branch that may never be taken.
_PLACED = re.compile(r"(.*) \(([^()]+:\d+)\)", re.DOTALL)
_CONDITIONS = ("validation", "precondition", "postcondition")
_UNDECLARED = re.compile(r"(\S+) is not (?:declared|a value)")


class _Error(NamedTuple):
    message: str
    place: str


def new_errors(after: Evaluation, before: Evaluation | None) -> Iterator[str]:
    """Yield the errors of references, named values and conditions that only `after` has."""
    errors = dict(_errors(after))
    old = dict(_errors(before)) if errors and before else {}
    return (f"{message} ({place})" for message, place in errors.items() if message not in old)


def _errors(evaluation: Evaluation) -> Iterator[_Error]:
    for declaration, message in static_errors(
        evaluation.loader,
        evaluation.root.module,
        evaluation.free_names,
        may_lack_code=bool(evaluation.environment.problems),
    ):
        yield _at(declaration, message)
    yield from (_at(*fault) for fault in schema_errors(evaluation))
    for instance in evaluation.modules():
        if all(step.key is not EVERY for step in instance.address):
            yield from _in_named_values(instance)
            yield from _in_conditions(instance)


def _at(declaration: Declaration, message: str) -> _Error:
    return _Error(message, f"{declaration.file.path}:{declaration.line}")


def _in_named_values(instance: ModuleInstance) -> Iterator[_Error]:
    module = instance.module
    values = [*map(instance.variable, module.variables), *map(instance.local, module.locals)]
    for name, output in module.outputs.items():
        values.append(instance.output(name))
        is_marked = not {"sensitive", "ephemeral"}.isdisjoint(output.body.arguments)
        if instance.call is None and not is_marked and is_sensitive(values[-1]):
            yield _at(output, f"{output.address} holds a sensitive value, but is not `sensitive`")
    for reason in sorted({reason for value in values for reason in reasons_in(value)}):
        if reason.cause is Cause.ERROR and (placed := _PLACED.fullmatch(reason.subject)):
            yield _Error(_without_bare_word(placed[1]), placed[2])


def _without_bare_word(message: str) -> str:
    """Return the message without a name that cannot be declared: a secret may lack its quotes."""
    found = _UNDECLARED.fullmatch(message)
    is_bare = found and not (DECLARABLE.fullmatch(found[1]) or found[1].startswith("output."))
    return "a name is not declared" if is_bare else message


def has_error(value: Value) -> bool:
    """Return whether some part of the value certainly fails."""
    return any(r.cause is Cause.ERROR and _PLACED.fullmatch(r.subject) for r in reasons_in(value))


def _in_conditions(instance: ModuleInstance) -> Iterator[_Error]:
    for each in named(instance.module):
        for kind, condition in conditions_of(each):
            if is_false(instance, each, condition):
                yield _at(each, f"a {kind} of {each.address} fails")


def conditions_of(owner: Declaration) -> list[tuple[str, Argument]]:
    """Return the declaration's conditions, each with the type of its block."""
    inner = [block for lifecycle in owner.meta.blocks for block in lifecycle.body.blocks]
    blocks = (*inner, *owner.body.blocks) if owner.kind in ("variable", "output") else inner
    return [
        (block.type, block.body.arguments["condition"])
        for block in blocks
        if block.type in _CONDITIONS and "condition" in block.body.arguments
    ]


def is_false(instance: ModuleInstance, owner: Declaration, condition: Argument) -> bool:
    """Return whether the condition certainly fails for some instance of its owner."""
    if "self" in instance.evaluation.free_names.of(condition.expr):
        return False
    scopes = [instance.scope]
    if expanded := instance.block(owner.address):
        scopes = [one.scope for one in expanded.instances() if one.key is not EVERY]
    cells: Iterator[Cell[Value]] = (
        Cell(owner, partial(scope.attempt, condition.expr), lambda _: None) for scope in scopes
    )
    return any(unmark(instance.evaluation.cells.read(cell)) is False for cell in cells)
