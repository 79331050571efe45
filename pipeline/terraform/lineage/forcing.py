"""Traces the arguments of a resource in which a change forces its replacement."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from pipeline.hcl.syntax import Literal
from pipeline.terraform.configs.model import Argument, Body, Declaration, NestedBlock
from pipeline.terraform.lineage.contexts import TraceContext, iterator
from pipeline.terraform.lineage.marks import NO_MARKS, Iteration, Marks, Taint
from pipeline.terraform.lineage.shapes import Shape
from pipeline.terraform.providers.schema import Member


class DynamicBlock(NamedTuple):
    """A `dynamic` block at a dotted `path`, with the `collection` that its `loop` runs over."""

    path: str
    block: NestedBlock
    member: Member
    collection: Shape
    loop: Iteration


class ForcingArgument(NamedTuple):
    """An argument at a dotted `path`, its marks at any depth, and the dynamic blocks around it."""

    path: str
    member: Member
    marks: Marks
    within: tuple[DynamicBlock, ...]


@dataclass(frozen=True)
class _Level:
    """A body, and what its arguments inherit from the blocks around it."""

    body: Body
    members: Mapping[str, Member]
    bindings: Mapping[str, Shape]
    prefix: str = ""
    forces: bool = False
    within: tuple[DynamicBlock, ...] = ()


def forcing_arguments(context: TraceContext, resource: Declaration) -> Iterator[ForcingArgument]:
    """Yield those that the catalogue says always force it. A literal has nothing to trace."""
    if schema := context.lineage.catalogue.resource(resource.type):
        top = _Level(resource.body, schema.members, context.bindings(resource))
        yield from _within(context, resource, top)


def _within(context: TraceContext, resource: Declaration, at: _Level) -> Iterator[ForcingArgument]:
    def trace(argument: Argument) -> Shape:
        return context.bounded(partial(context.trace, resource, argument, at.bindings))

    for name, argument in at.body.arguments.items():
        member = at.members.get(name)
        if member and _forces(member, at.forces) and type(argument.expr) is not Literal:
            marks = marks_within(context, trace(argument))
            yield ForcingArgument(at.prefix + name, member, marks, at.within)
    for block in at.body.blocks:
        member, path = at.members.get(block.type), at.prefix + block.type
        if member is None or not _may_force(block.body, member, at.forces):
            continue
        forces = _forces(member, at.forces)
        inner = _Level(block.body, member.members, at.bindings, f"{path}.", forces, at.within)
        if block.for_each and block.iterator:
            dynamic = DynamicBlock(path, block, member, trace(block.for_each), Iteration())
            each = context.bounded(partial(iterator, dynamic.collection, dynamic.loop))
            bindings = {**at.bindings, block.iterator: each}
            inner = replace(inner, bindings=bindings, within=(*at.within, dynamic))
        yield from _within(context, resource, inner)


def marks_within(context: TraceContext, shape: Shape) -> Marks:
    """Return a shape's marks at any depth, or none past a limit."""
    marks = context.lineage.budget.attempt(lambda: shape.all_marks)
    return NO_MARKS if isinstance(marks, Taint) else marks


def _forces(member: Member, inherited: bool) -> bool:
    return member.on_change == "replace" or (inherited and member.on_change == "unknown")


def _may_force(body: Body, member: Member, inherited: bool) -> bool:
    """Return whether anything that a block sets does. Its schema may be far larger than it is."""
    members = member.members
    return (
        _forces(member, inherited)
        or any(_forces(members[name], False) for name in body.arguments if name in members)
        or any(_may_force(b.body, members[b.type], False) for b in body.blocks if b.type in members)
    )
