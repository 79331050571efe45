"""Which outputs of another state are the instances of a pool in the same repository."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.lineage.budget import Budget
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.lineage.joins import parts_before
from pipeline.terraform.lineage.marks import Length, Origin, taints
from pipeline.terraform.lineage.orders import rearrangements
from pipeline.terraform.lineage.repetitions import Repetition, repetitions
from pipeline.terraform.lineage.shapes import Shape
from pipeline.terraform.roots.state_places import state_writer

IsPool: TypeAlias = Callable[[list[Repetition], Declaration], bool]
"""Judges a counted block of the other root module, given that module's repetitions."""


def remote_pools(collection: Shape, origins: set[Origin], is_pool: IsPool) -> set[Origin]:
    """Return those of the collection's origins that list a pool of another root module.

    One that a `concat` puts first is left out, since it moves what follows as it grows.
    """
    found = {each for each in origins if each.kind == "outside" and _lists_pool(each, is_pool)}
    joined = parts_before(collection).values() if found else ()
    return found - {origin for parts in joined for part in parts for origin, _ in part.routes()}


def _lists_pool(output: Origin, is_pool: IsPool) -> bool:
    if output.context is None:
        return False
    lineage, reader = output.context.lineage, output.context.module
    names = output.name.split(".")
    # Terraform 0.11 has the outputs directly on the data source.
    path = [*names[4 if names[3] == "outputs" else 3 :], *map(str, output.steps)]
    data = reader.resources[".".join(names[:3])]
    writer = state_writer(lineage.loader, reader, data) if path else None
    declared = writer.outputs.get(path[0]) if writer and writer.is_complete else None
    if not (writer and declared and "value" in declared.body.arguments):
        return False
    # Two root modules may read each other's state.
    traced = Lineage(lineage.loader, lineage.catalogue, [writer], (), follows_states=False)
    value = traced.contexts[writer].argument(declared, "value")
    block = Budget().attempt(partial(_numbered_block, value, path[1:]))
    return isinstance(block, Declaration) and is_pool(repetitions(traced), block)


def _numbered_block(value: Shape, path: list[str]) -> Declaration | None:
    """Return the one block whose instances that part lists in order, if a number counts them."""
    for name in path:
        if (part := value.attribute(name)) is None:
            return None
        value = part
    routes = value.routes()
    if len(routes) != 1 or rearrangements(value) or not (size := routes[0].origin.repeated_by):
        return None
    is_number = not taints(size.marks, "gap") and Length not in map(type, size.marks)
    return routes[0].origin.declaration if is_number else None
