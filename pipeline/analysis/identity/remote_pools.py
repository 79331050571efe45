"""Which outputs of another state are the instances of a pool in the same repository."""

from __future__ import annotations

from functools import partial

from pipeline.conventions import Conventions
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.lineage.budget import Budget
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.lineage.joins import parts_before
from pipeline.terraform.lineage.marks import Length, Origin, taints
from pipeline.terraform.lineage.orders import rearrangements
from pipeline.terraform.lineage.repetitions import repetitions
from pipeline.terraform.lineage.shapes import Shape
from pipeline.terraform.roots.state_places import state_writer


def remote_pools(collection: Shape, origins: set[Origin], conventions: Conventions) -> set[Origin]:
    """Return those of the collection's origins that list a pool of another root module.

    One that a `concat` puts first is left out, since it moves what follows as it grows.
    """
    found = {each for each in origins if each.kind == "outside" and _lists_pool(each, conventions)}
    joined = parts_before(collection).values() if found else ()
    return found - {origin for parts in joined for part in parts for origin, _ in part.routes()}


def _lists_pool(output: Origin, conventions: Conventions) -> bool:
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
    return isinstance(block, Declaration) and _is_pool(traced, block, conventions)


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


def _is_pool(writer: Lineage, block: Declaration, conventions: Conventions) -> bool:
    """Return whether no list says which instance is which. One may place them."""
    # The writer is judged by the same analysis as the reader, which is the one that asks here.
    from pipeline.analysis.identity.positional import PositionAnalysis
    from pipeline.analysis.identity.spreads import spreads

    positions = PositionAnalysis(repetitions(writer), conventions)
    is_spread = block.count is not None and positions.by_block.get(block) in spreads(positions)
    return is_spread or positions.is_plain_pool(block)
