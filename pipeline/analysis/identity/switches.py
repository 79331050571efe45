"""Which counts are variables that the module's callers use only as a switch."""

from __future__ import annotations

from pipeline.analysis.identity.counts import count_parts
from pipeline.conventions import Conventions
from pipeline.terraform.configs.model import Module
from pipeline.terraform.configs.references import address_of
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.lineage.repetitions import Repetition
from pipeline.terraform.lineage.settings import Calls


def is_switched_by_callers(
    lineage: Lineage, repetition: Repetition, conventions: Conventions
) -> bool:
    """Return whether every real call sets the count as `enabled ? 1 : 0` does.

    A plain 1 is no switch: it is a size that somebody may raise.
    """
    module = repetition.module
    parts = count_parts(module, repetition.declaration)
    root, _, name = ((parts and address_of(parts.size.expr)) or "").partition(".")
    if root != "var" or lineage.inputs.get((module, name)):
        return False
    calls = real_calls(lineage, module, conventions)
    if not calls or any(name not in call.body.arguments for _, call in calls):
        return False
    counts = (lineage.contexts[caller].argument(call, name) for caller, call in calls)
    return all((each.low, each.high, each.growable) == (0, 1, False) for each in counts)


def real_calls(lineage: Lineage, module: Module, conventions: Conventions) -> Calls:
    """Return the calls of the module that are not in examples."""
    calls = lineage.callers.get(module, ())
    return [(caller, call) for caller, call in calls if not conventions.is_example(caller.folder)]
