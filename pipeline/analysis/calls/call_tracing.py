"""Traces a module as one chain of calls sees it, and its values back to the inputs of a call."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.lineage.contexts import Lineage, TraceContext
from pipeline.terraform.lineage.marks import Origin
from pipeline.terraform.lineage.repetitions import Repetition, repetitions_of
from pipeline.terraform.lineage.shapes import Shape


class CallTracing:
    """The contexts of module instances. What other callers pass reaches none of them."""

    def __init__(self, lineage: Lineage) -> None:
        self._lineage = lineage
        self._called = cache(TraceContext.called)
        self.repetition = cache(_repetition)

    def context(self, instance: ModuleInstance) -> TraceContext:
        """Return the instance's context or, past a limit, the one for all of its callers."""
        contexts = self._lineage.contexts
        if instance.call:
            caller = self.context(instance.call.block.parent)
            called = self._called(caller, instance.call.declaration)
            if isinstance(called, TraceContext):
                return called
        return contexts.get(instance.module) or TraceContext(self._lineage, instance.module)


def _repetition(context: TraceContext, declaration: Declaration) -> Repetition | None:
    found = repetitions_of(context, declaration)
    return next((each for each in found if each.construct != "dynamic"), None)


def sources_within(shape: Shape, entry: Module) -> Iterator[tuple[Origin, Shape | None]]:
    """Yield the collection's origins as far back as the variables of `entry`.

    One of those comes with the shape of what it is given, which is not followed further.
    """
    seen = {shape}
    for each in (pending := [shape]):
        match each.sources:
            case (Shape() as given, Origin(kind="input", declaration=variable) as origin) if (
                variable and entry.variables.get(variable.name) is variable
            ):
                yield origin, given
                continue
        for source in each.sources:
            if isinstance(source, Origin):
                yield source, None
            elif source not in seen:
                seen.add(source)
                pending.append(source)
