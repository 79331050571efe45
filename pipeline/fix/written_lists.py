"""Where the value of a local value or a variable is written, if a fix may rewrite all of it."""

from __future__ import annotations

from typing import NamedTuple

from pipeline.fix.safety import is_overridden, is_private
from pipeline.fix.source.expressions import variable_at
from pipeline.fix.tested import is_tested
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.local_values import local_at
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.references import address_of
from pipeline.terraform.evaluation.variables import flag


class WrittenList(NamedTuple):
    """Each argument that gives a list its value, with its module, and a variable's callers."""

    arguments: list[tuple[Module, Argument]]
    callers: list[Module]


def holder_named(module: Module, expr: Expr) -> Declaration | None:
    """Return the variable or local value that the expression names."""
    address = address_of(expr)
    return variable_at(module, address) or local_at(module, address)


def where_written(usage: ModuleUsage, module: Module, holder: Declaration) -> WrittenList | None:
    """Return a local value's definition, or what each call passes to a variable and its default.

    None if something that no fix rewrites may set or read it: an override file, a test, or a
    caller that is out of sight. A sensitive variable would make sensitive keys.
    """
    if is_overridden(module):
        return None
    if holder.kind == "local":
        value = holder.body.arguments["value"]
        is_free = not is_tested(module.tree, holder.address)
        return WrittenList([(module, value)], []) if is_free else None
    calls = usage.lineage.callers.get(module, [])
    callers = list(dict.fromkeys(caller for caller, _ in calls))
    may_be_sensitive = (
        "sensitive" in holder.body.arguments and flag(holder, "sensitive") is not False
    )
    if may_be_sensitive or any(map(is_overridden, callers)):
        return None
    if not is_private(usage, module, holder.name):
        return None
    given = [(caller, call.body.arguments.get(holder.name)) for caller, call in calls]
    given.append((module, holder.body.arguments.get("default")))
    return WrittenList([(owner, argument) for owner, argument in given if argument], callers)


def retyping_warning(holders: list[Declaration]) -> str:
    """Return the sentence for a note if variables are among the holders of a reshaped list."""
    variables = " and ".join(sorted({each.address for each in holders if each.kind == "variable"}))
    return f"Changes the type of {variables}, and what each caller passes." if variables else ""
