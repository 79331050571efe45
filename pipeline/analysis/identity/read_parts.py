"""Which parts of a block's instances a follower reads, and what those parts are made from."""

from __future__ import annotations

from functools import partial

from pipeline.hcl.syntax import Binary, Literal, walk
from pipeline.terraform.configs.model import Declaration, NestedBlock
from pipeline.terraform.lineage.budget import Budget
from pipeline.terraform.lineage.marks import FromElement, Origin, taints
from pipeline.terraform.lineage.orders import rearrangements
from pipeline.terraform.lineage.repetitions import Dependence
from pipeline.terraform.lineage.shapes import ANYTHING, Shape


def paths_read(pick: Dependence, instances: Origin) -> set[tuple[str, ...]]:
    """Return the paths, within the instance at its own position, of all that a pick reads.

    There are none if that is not known, or if it also reads something else by position.
    """
    found = Budget().attempt(partial(_paths_read, pick, instances))
    return found if isinstance(found, set) else set()


def _paths_read(pick: Dependence, instances: Origin) -> set[tuple[str, ...]]:
    if not _keeps_positions(pick.source, instances):
        return set()
    part = _part(pick.source.element, pick.path or ())
    marks = [mark for mark in part.all_marks if type(mark) is FromElement]
    if any(mark.by or not _keeps_positions(mark.source, instances) for mark in marks):
        return set()
    if _has_instances(pick.source, instances):
        return {pick.path or ()}
    # A loop over what another loop made reads only what that one read.
    return {mark.path for mark in marks if _has_instances(mark.source, instances)}


def _has_instances(collection: Shape, instances: Origin) -> bool:
    """Return whether its elements are the instances themselves, not something made from them."""
    context, block = instances.context, instances.declaration
    if context is None or block is None:
        return False
    own, _ = context.reference(block.address.split("."))
    return collection.element.contents is own.element.contents


def _keeps_positions(collection: Shape, instances: Origin) -> bool:
    """Return whether it is made from those instances alone, and not sorted or filtered."""
    source: Shape | Origin = collection
    while isinstance(source, Shape) and len(source.sources) == 1 and not rearrangements(source):
        source = source.sources[0]
    return source is instances


def takes_element(instances: Origin, path: tuple[str, ...]) -> bool:
    """Return whether that part of an argument of the block may be picked by its index."""
    context, block = instances.context, instances.declaration
    if context is None or block is None or len(path) < 2:
        return True
    argument = context.argument(block, path[0])
    marks = Budget().attempt(lambda: _part(argument, path[1:]).all_marks)
    if not isinstance(marks, frozenset) or taints(marks, "gap"):
        return True
    return any(type(mark) is FromElement and mark.loop.owner is block for mark in marks)


def _part(shape: Shape, path: tuple[str, ...]) -> Shape:
    for name in path:
        shape = shape.attribute(name) or ANYTHING.marked(shape.all_marks)
    return shape


def is_always_set(block: Declaration | NestedBlock, name: str) -> bool:
    """Return whether the block writes the argument, and no branch of it is `null`.

    The provider fills in what is null, and anew for a replacement.
    """
    if (argument := block.body.arguments.get(name)) is None:
        return False
    nodes = list(walk(argument.expr))
    tested = {
        id(side) for each in nodes if type(each) is Binary for side in (each.left, each.right)
    }
    return not any(
        type(each) is Literal and each.value is None and id(each) not in tested for each in nodes
    )
