"""The lists that reach a block through the blocks that it follows.

A block in a called module is traced for the one call whose output is read, so that the lists of
other calls are not among them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from pipeline.analysis.identity.field_uses import configured_schema
from pipeline.analysis.identity.positional import PositionAnalysis, drivers
from pipeline.analysis.identity.read_parts import is_always_set
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.lineage.marks import Origin, Route
from pipeline.terraform.lineage.repetitions import Repetition, picked_part, repetitions_of
from pipeline.terraform.providers.catalogue import Catalogue


class InheritedList(NamedTuple):
    """A collection that `reader` reads, and that reaches `argument` by way of the block `leader`.

    It `is_passed_on` unless a block on the way keeps what is read from it, as one that is updated
    in place keeps its ID. It `is_counted` if it also gives `reader` its size.
    """

    argument: str | None
    leader: Origin
    reader: Repetition
    route: Route
    is_passed_on: bool
    is_counted: bool
    is_fallback: bool


class _Read(NamedTuple):
    """What an argument takes by position: the `attribute` of an element, if that is known."""

    argument: str | None
    attribute: str | None
    route: Route
    is_counted: bool
    is_fallback: bool


class InheritedLists:
    """Follows the chains of one group of modules."""

    def __init__(self, positions: PositionAnalysis, catalogue: Catalogue) -> None:
        self._positions, self._catalogue = positions, catalogue
        self._reads = cache(self._reads_of)
        self._block = cache(self._traced)

    def of(self, follower: Repetition) -> Iterator[InheritedList]:
        """Yield what is behind each block that it reads, the blocks further up included."""
        for first in self._reads(follower) if follower in self._positions.positional else ():
            yield from _editable(self._behind(first.route.origin, first.argument, first.attribute))

    def callers_lists(self, route: Route) -> list[Route]:
        """Return the caller's lists that shift a block in a module that is not audited.

        Such a block has no facts of its own, so its followers take these for their own.
        """
        module = route.origin.module
        behind = _editable(self._behind(route.origin)) if module and not module.is_audited else []
        found = dict.fromkeys(e.route.origin for e in behind if e.route.origin.kind != "block")
        return [Route(o, route.via) for o in sorted(found, key=lambda o: (o.path, o.line, o.name))]

    def _behind(
        self, leader: Origin, argument: str | None = None, first_read: str | None = None
    ) -> Iterator[InheritedList]:
        seen = {(leader, first_read, True)}
        for origin, attribute, reaches in (pending := list(seen)):
            if (block := self._block(origin)) is None:
                continue
            for read in self._reads(block):
                passes = reaches and self._changes(block.declaration, read.argument, attribute)
                yield InheritedList(
                    argument, leader, block, read.route, passes, read.is_counted, read.is_fallback
                )
                if (further := (read.route.origin, read.attribute, passes)) not in seen:
                    seen.add(further)
                    pending.append(further)

    def _traced(self, origin: Origin) -> Repetition | None:
        """Return the block whose instances these are, as its call has it."""
        if origin.context is None or origin.declaration is None:
            return None
        general = self._positions.by_block.get(origin.declaration)
        if general is None or origin.context.is_general:
            return general
        found = repetitions_of(origin.context, origin.declaration)
        return next((each for each in found if each.construct == general.construct), None)

    def _reads_of(self, block: Repetition) -> list[_Read]:
        positions = self._positions
        reads, sizes = positions.identity(block), drivers(block)
        counted = {route.origin for each in sizes for route in positions.routes(each.source)}
        is_keyed = any(each.role == "key" for each in reads)
        found = []
        for each in reads + sizes if is_keyed else reads:
            argument = each.argument.partition(".")[0] if each.argument else None
            attribute = next(iter(picked_part(each)[0]), None) if each.role == "pick" else None
            routes = positions.shifting_routes(each.source)
            spare = positions.fallback_origins(each.source)
            found += [
                _Read(argument, attribute, route, route.origin in counted, route.origin in spare)
                for route in routes
                if each.role != "driver" or route.origin.kind == "block"
            ]
        return found

    def _changes(self, block: Declaration, argument: str | None, attribute: str | None) -> bool:
        """Return whether a new value of an instance's argument may give it another attribute."""
        if argument is None or block.kind == "module" or argument == attribute:
            return True
        if argument in ("provisioner", "connection") or is_always_set(block, attribute or ""):
            return False
        schema = configured_schema(self._catalogue, block) if block.kind == "resource" else None
        member = schema.members.get(argument) if schema else None
        return member is None or member.on_change != "update"


def _editable(lists: Iterable[InheritedList]) -> list[InheritedList]:
    """Return the lists without those that a module which is not audited keeps to itself."""
    found = list(lists)
    inside = {each.reader.module.tree.repo for each in found if not each.reader.module.is_audited}
    return [each for each in found if each.route.origin.repo not in inside]
