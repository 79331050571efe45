"""The lists that a call passes to a third-party module, and the blocks there that they shift."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cache
from typing import Literal, NamedTuple

from pipeline.analysis.calls.call_tracing import CallTracing, sources_within
from pipeline.analysis.calls.entries import CallPlace, ModuleEntry, place_of
from pipeline.analysis.calls.third_party import ThirdParty
from pipeline.analysis.identity.positional import (
    PositionAnalysis,
    drivers,
    identity_dependences,
    value_dependences,
)
from pipeline.hcl import syntax
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.evaluation.blocks import ExpandedBlock
from pipeline.terraform.lineage.contexts import TraceContext
from pipeline.terraform.lineage.marks import Position, Route
from pipeline.terraform.lineage.repetitions import Dependence, Repetition
from pipeline.terraform.lineage.shapes import Shape
from pipeline.terraform.values.model import Map, Seq, Value
from pipeline.terraform.values.unknowns import peel

_MAY_HOLD_MAP = re.compile(r"\b(for|local|var|module|zipmap)\b")


class PassedList(NamedTuple):
    """One list of a call, and what a position in it `decides` under a `construct` inside.

    `name` is the first input that is given the list, so no version of the module changes it.
    """

    call: CallPlace
    name: str
    construct: str
    decides: Literal["identity", "value"]


class InputUse(NamedTuple):
    """A use of a position in `given`, which is passed as `input` or within it.

    `argument` is what the position sets. A block that `follows` gets it from another block. With
    `is_keyed_by_caller` the module repeats over a map, whose keys the caller makes from positions.
    """

    input: str
    given: Shape
    how: str
    argument: str | None = None
    follows: bool = False
    is_keyed_by_caller: bool = False


@dataclass(eq=False)
class ShiftedBlocks:
    """The blocks that one passed list can shift in one environment, each with how it uses it."""

    uses: dict[ExpandedBlock, list[InputUse]] = field(default_factory=dict)
    routes: dict[Route, None] = field(default_factory=dict)


class PassedLists:
    """The lists that the calls of a group of modules pass to third-party modules."""

    def __init__(
        self, tracing: CallTracing, positions: PositionAnalysis, third_party: ThirdParty
    ) -> None:
        self._tracing, self._positions, self._third_party = tracing, positions, third_party
        self._names = cache(self._list_names)
        self._keyed_inputs = cache(self._keyed_inputs_of)

    def behind(self, blocks: Iterable[ExpandedBlock]) -> dict[PassedList, ShiftedBlocks]:
        """Return the lists that shift these blocks, which have or may have instances."""
        found: dict[PassedList, ShiftedBlocks] = defaultdict(ShiftedBlocks)
        for block in blocks:
            entry = self._third_party.entry(block.parent)
            if entry is None or (repetition := self._repetition(block)) is None:
                continue
            is_identity = bool(identity_dependences(repetition))
            for use in self._uses(block, entry, set()):
                routes = self._editable_routes(use.given)
                if routes is None or _is_empty(entry.value(use.input)):
                    continue
                name = self._name(entry, use.input)
                passed = PassedList(
                    entry.place,
                    name,
                    repetition.construct,
                    "identity" if is_identity else "value",
                )
                found[passed].uses.setdefault(block, []).append(use)
                found[passed].routes |= dict.fromkeys(routes)
        return found

    def _name(self, entry: ModuleEntry, name: str) -> str:
        if (call := entry.instance.call) is None:
            return name
        return self._names(self._tracing.context(call.block.parent), call.declaration)[name]

    def _repetition(self, block: ExpandedBlock) -> Repetition | None:
        return self._tracing.repetition(self._tracing.context(block.parent), block.declaration)

    def _uses(
        self, block: ExpandedBlock, entry: ModuleEntry, seen: set[ExpandedBlock]
    ) -> Iterator[InputUse]:
        """Yield the block's uses of the call's inputs, and those of the blocks that it follows."""
        seen.add(block)
        if (repetition := self._repetition(block)) is None:
            return
        module, passed = entry.module, entry.inputs
        for each in _shifting(repetition):
            sources = list(sources_within(each.source, module))
            for origin, given in sources:
                if origin.declaration is None:
                    continue
                if given is not None and origin.declaration.name in passed:
                    yield InputUse(origin.declaration.name, given, each.how, each.argument)
                elif origin.kind == "block":
                    for leader in _blocks_for(origin.declaration, block, entry):
                        uses = self._uses(leader, entry, seen) if leader not in seen else ()
                        yield from (u._replace(argument=each.argument, follows=True) for u in uses)
            if each.role == "key" and all(given is None for _, given in sources):
                yield from _keyed_by_caller(repetition, each, entry)

    def _editable_routes(self, given: Shape) -> list[Route] | None:
        """Return the routes by which an edit can reorder what is given, or None if none can."""
        if not self._positions.routes(given):
            return None if given.high <= 0 else []
        return self._positions.shifting_routes(given) or None

    def _list_names(self, caller: TraceContext, call: Declaration) -> dict[str, str]:
        """Return, for each input of a call, the first that is made from the same lists."""
        first: dict[object, str] = {}
        names = {}
        for name, argument in sorted(call.body.arguments.items()):
            is_literal = isinstance(argument.expr, syntax.Literal)
            shape = Shape() if is_literal else caller.argument(call, name)
            routes = self._editable_routes(shape) if shape.kind != "map" else None
            places = frozenset((o.repo, o.path, o.line, o.name) for o, _ in routes or ())
            names[name] = first.setdefault(places or name, name)
        return names

    def keyed_input(self, entry: Module, name: str, types: Sequence[str]) -> str | None:
        """Return an input from which the module makes one of these types under stable keys."""
        keyed = self._keyed_inputs(entry)
        others = sorted({other for type_ in types for other in keyed.get(type_, ())} - {name})
        return max(others, key=lambda each: SequenceMatcher(None, name, each).ratio(), default=None)

    def _keyed_inputs_of(self, entry: Module) -> dict[str, set[str]]:
        found = defaultdict(set)
        for each in self._positions.repetitions:
            is_keyed = each.construct == "for_each" and each not in self._positions.positional
            if each.module is entry and is_keyed and each.declaration.kind == "resource":
                for origin, given in sources_within(each.shape, entry):
                    if given is not None and origin.declaration:
                        found[each.declaration.type].add(origin.declaration.name)
        return found

    def keyed_by_position(
        self, caller: TraceContext, call: Declaration
    ) -> Iterator[tuple[PassedList, list[Route]]]:
        """Yield the call's inputs that are maps whose keys hold a position in a list."""
        for name, argument in call.body.arguments.items():
            if not _MAY_HOLD_MAP.search(argument.text):
                continue
            for over in _key_positions(caller, call, name):
                if (routes := self._editable_routes(over)) is not None:
                    yield (
                        PassedList(place_of(caller.module, call), name, "for_each", "identity"),
                        routes,
                    )


def _key_positions(caller: TraceContext, call: Declaration, name: str) -> list[Shape]:
    """Return the lists in which the keys of an input hold a position."""
    shape = caller.argument(call, name)
    keys = caller.bounded(lambda: shape.key) if shape.kind in ("map", "set") else Shape()
    return [
        mark.over
        for mark in keys.marks
        if type(mark) is Position and mark.loop in shape.loops and mark.over
        if mark.how in ("index", "number")
    ]


def _shifting(repetition: Repetition) -> list[Dependence]:
    if not (found := identity_dependences(repetition)):
        return value_dependences(repetition)
    # `for_each = aws_subnet.a` takes over that block's keys without picking anything.
    leaders = [
        each
        for each in drivers(repetition)
        if any(origin.kind == "block" for origin, _ in each.source.routes()[:1])
    ]
    return found + (leaders if any(each.role == "key" for each in found) else [])


def _keyed_by_caller(
    repetition: Repetition, key: Dependence, entry: ModuleEntry
) -> Iterator[InputUse]:
    """Yield the inputs that bring in keys from positions in a list outside the module."""
    listed = {origin for origin, _ in key.source.routes()}
    for origin, given in sources_within(repetition.shape, entry.module):
        name = origin.declaration.name if origin.declaration else ""
        is_passed = given is not None and name in entry.inputs
        if is_passed and given and (not listed or listed & {o for o, _ in given.routes()}):
            yield InputUse(name, key.source, key.how, is_keyed_by_caller=True)


def _blocks_for(
    declaration: Declaration, reader: ExpandedBlock, entry: ModuleEntry
) -> Iterator[ExpandedBlock]:
    """Yield the declaration's block in the reader's module, or in one between it and the call."""
    for module in reader.parent.ancestry():
        block = module.block(declaration.address)
        if block and block.declaration is declaration and block.expansion.elements:
            yield block
        if module is entry.instance:
            return


def _is_empty(passed: Value) -> bool:
    value = peel(passed)
    return value is None or (isinstance(value, Seq | Map) and not value.items)
