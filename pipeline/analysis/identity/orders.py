"""Resources that are replaced when a list is only put in another order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from pipeline.terraform.configs.model import Body, Declaration, Module
from pipeline.terraform.lineage.contexts import Lineage, TraceContext
from pipeline.terraform.lineage.forcing import (
    DynamicBlock,
    ForcingArgument,
    forcing_arguments,
    marks_within,
)
from pipeline.terraform.lineage.listings import may_have_listings
from pipeline.terraform.lineage.marks import FromElement, Listed, Marks, Route, TakenAt
from pipeline.terraform.lineage.orders import written_orders
from pipeline.terraform.plan.lifecycle import EVERYTHING, ignored_paths
from pipeline.terraform.providers import quirks


class OrderUse(NamedTuple):
    """An `argument` of `resource` that takes the element of a listing at `index`, or all of it.

    `address` is the resource's, as the module that has the listing sees it. In a called module,
    `input` is the argument of the call that brings the listing.
    """

    listed: Listed
    index: int | None
    resource: Declaration
    address: str
    argument: str
    input: str | None = None


class BlockOrder(NamedTuple):
    """An `argument` of a dynamic block that follows the order of the `lists`, or of `listed`."""

    dynamic: DynamicBlock
    argument: str
    lists: list[Route]
    listed: Listed | None


class ExternalOrders:
    """The uses of lists whose order a data source or provider decides, in a group of modules."""

    def __init__(self, lineage: Lineage) -> None:
        self._lineage = lineage
        self._has_listings = cache(lambda module: may_have_listings(module, lineage.catalogue))

    def in_module(self, module: Module) -> Iterator[tuple[Declaration, OrderUse]]:
        """Yield each use with the block to report it on: its resource, or the call to it.

        What a module is given is its callers' doing, and is found from their side.
        """
        if self._sees_listings(module):
            yield from _uses(self._lineage.contexts[module])

    def _sees_listings(self, module: Module) -> bool:
        seen = {module}
        for each in (pending := [module]):
            children = (self._lineage.loader.child(each, call) for call in each.calls.values())
            more = {child for child in children if isinstance(child, Module)} - seen
            seen |= more
            pending += more
        return any(map(self._has_listings, seen))


def _uses(context: TraceContext) -> Iterator[tuple[Declaration, OrderUse]]:
    for resource in _resources(context.module):
        for argument in _unignored(context, resource):
            for listed, index in _positions(argument):
                yield resource, OrderUse(listed, index, resource, resource.address, argument.path)
    for call in context.module.calls.values():
        inputs = {
            (listed.declaration, listed.attribute): name
            for name in sorted(call.body.arguments, reverse=True)
            for listed in _listings(marks_within(context, context.argument(call, name)))
        }
        child = context.called(call) if inputs else None
        for _, use in _uses(child) if isinstance(child, TraceContext) else ():
            if name := inputs.get((use.listed.declaration, use.listed.attribute)):
                yield call, use._replace(address=f"{call.address}.{use.address}", input=name)


def _listings(marks: Marks) -> Iterator[Listed]:
    yield from (mark for mark in marks if type(mark) is Listed)
    yield from (mark.listed for mark in marks if type(mark) is TakenAt)


def _positions(argument: ForcingArgument) -> Iterator[tuple[Listed, int | None]]:
    for mark in argument.marks:
        if type(mark) is TakenAt:
            yield mark.listed, mark.index
        elif type(mark) is Listed:
            keeps_order = not mark.is_set and argument.member.kind != "set"
            if keeps_order or mark.is_cut:
                yield mark, None


def block_orders(context: TraceContext) -> Iterator[tuple[Declaration, BlockOrder]]:
    """Yield the module's resources that have such a dynamic block, for each argument at fault."""
    for resource in _resources(context.module):
        for argument in _unignored(context, resource) if _has_dynamic(resource.body) else ():
            loops = {mark.loop for mark in argument.marks if type(mark) is FromElement}
            for dynamic in argument.within:
                if dynamic.loop in loops and _is_compared_by_position(dynamic):
                    collection = dynamic.collection
                    lists = context.lineage.budget.attempt(lambda c=collection: written_orders(c))  # type: ignore[misc]
                    listed = [m for m in collection.marks if type(m) is Listed and not m.is_set]
                    first = min(listed, key=lambda each: each.declaration.address, default=None)
                    if isinstance(lists, list) and (lists or first):
                        yield resource, BlockOrder(dynamic, argument.path, lists, first)


def _is_compared_by_position(dynamic: DynamicBlock) -> bool:
    """Return whether it may make several blocks, of a list whose order means nothing."""
    member = dynamic.member
    if member.nesting != "list" or dynamic.block.type in quirks.ORDERED_BLOCKS:
        return False
    return dynamic.collection.high > 1


def _resources(module: Module) -> Iterable[Declaration]:
    return (each for each in module.resources.values() if each.kind == "resource")


def _has_dynamic(body: Body) -> bool:
    return any(block.for_each or _has_dynamic(block.body) for block in body.blocks)


def _unignored(context: TraceContext, resource: Declaration) -> Iterator[ForcingArgument]:
    ignored = ignored_paths(resource)
    for argument in forcing_arguments(context, resource) if EVERYTHING not in ignored else ():
        top, *inner = argument.path.split(".")
        names = [[step for step in path if isinstance(step, str)] for path in ignored.get(top, [])]
        if not any(path[: len(inner)] == inner[: len(path)] for path in names):
            yield argument
