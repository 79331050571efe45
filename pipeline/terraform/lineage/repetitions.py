"""Traces each `count`, `for_each` and `dynamic`, and what the block does with its position."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

from pipeline.hcl import syntax
from pipeline.terraform.configs.model import Argument, Body, Declaration, Module, NestedBlock
from pipeline.terraform.lineage.budget import LIMITS, Budget
from pipeline.terraform.lineage.contexts import Lineage, TraceContext, iterator
from pipeline.terraform.lineage.marks import (
    FromElement,
    Iteration,
    Length,
    LookedUp,
    Marks,
    Origin,
    Position,
    Taint,
)
from pipeline.terraform.lineage.orders import all_rearrangements
from pipeline.terraform.lineage.shapes import ANYTHING, Shape

# Most arguments are plain references and literals, and tracing those would tell us nothing.
_WORTH_TRACING = re.compile(r"\bid\b|[\w)\]]\s*\[|\.\s*\d|\b(?:count|each|element|lookup)\b")


class Dependence(NamedTuple):
    """How a repetition depends on the collection `source`.

    `driver`: it decides how many instances there are. `key`: instance keys hold a position in it.
    `pick`: `argument` reads its element at the instance's position, down to `path`. `value`:
    under keys of another kind, `argument` comes from a position in it, at which it may read
    `selected`. `filter`: it decides which of a driver's elements there are. `length`: `argument`
    is computed from its length. A key's position is counted by `loop`.
    """

    role: Literal["driver", "key", "pick", "value", "filter", "length"]
    source: Shape
    how: str = ""
    argument: str | None = None
    path: tuple[str, ...] | None = None
    selected: Shape | None = None
    loop: Iteration | None = None


@dataclass(eq=False)
class Repetition:
    """One `count`, `for_each` or `dynamic`, traced.

    `label` tells a block's dynamic blocks apart. `line` is where the repeated block starts.

    `numbered` keys hold a plain number and `named` ones something of an element. A dynamic block
    that `shadows` an outer iterator has in `hidden_fields` what it reads that only the outer has.
    `matched` arguments take a position in one list to another that is made from the same elements.
    `measured` has the arguments that are computed from a collection's length. `ranged` are the
    collections whose lengths limit the numbers in its keys.
    """

    module: Module
    declaration: Declaration
    construct: str
    argument: Argument
    shape: Shape
    path: str
    line: int
    label: str = ""
    dependences: list[Dependence] = field(default_factory=list)
    numbered: bool = False
    named: bool = False
    shadows: str | None = None
    hidden_fields: tuple[str, ...] = ()
    matched: list[str] = field(default_factory=list)
    measured: list[Dependence] = field(default_factory=list)
    ranged: list[Shape] = field(default_factory=list)

    @property
    def key_marks(self) -> Marks:
        """The marks of the keys themselves, without those of the whole collection."""
        contents = self.shape.contents
        return contents.element.marks if self.shape.kind == "set" else contents.key.marks

    @property
    def taints(self) -> list[Taint]:
        marks = self.shape.marks | (self.key_marks if self.construct == "for_each" else frozenset())
        return [mark for mark in marks if type(mark) is Taint]


def repetitions(
    lineage: Lineage, is_wanted: Callable[[Module, Declaration], bool] = lambda *_: True
) -> list[Repetition]:
    """Return the repetitions of the wanted blocks in every module. Also fills `lineage.reads`."""
    found = [
        repetition
        for context in lineage.contexts.values()
        for declaration in context.module.declarations
        if is_wanted(context.module, declaration)
        for repetition in _Block(context, declaration).repetitions()
    ]
    for repetition in found:
        _add_picks_inside(lineage, repetition)
    return found


def repetitions_of(context: TraceContext, declaration: Declaration) -> list[Repetition]:
    """Return the repetitions of one block, in a context that may be that of a single call."""
    found = _Block(context, declaration).repetitions()
    for repetition in found:
        _add_picks_inside(context.lineage, repetition)
    return found


def _add_picks_inside(lineage: Lineage, repetition: Repetition) -> None:
    if repetition.construct == "count" and repetition.declaration.kind == "module":
        picks = lineage.reads.picks_for_call[repetition.declaration]
        repetition.dependences += [_pick(None, mark) for mark in picks]


class _Block:
    def __init__(self, context: TraceContext, declaration: Declaration) -> None:
        self._context, self._declaration = context, declaration
        self._arguments: list[tuple[str, Marks]] = []
        self._dynamics: list[Repetition] = []
        self._labels: Counter[str] = Counter()

    def repetitions(self) -> list[Repetition]:
        context, declaration = self._context, self._declaration
        if declaration.kind in ("variable", "terraform", "moved", "removed"):
            return []
        bindings = context.bindings(declaration)
        is_repeated = bool(bindings)
        for name, argument in declaration.body.arguments.items():
            # The target of an import is an address that it names, and reads nothing.
            if _is_worth_tracing(argument) and (declaration.kind, name) != ("import", "to"):
                shape = context.argument(declaration, name)
                self._arguments += [(name, self._marks(shape))] if is_repeated else []
        self._nested(declaration.body.blocks, "", bindings, {})
        configured = len(self._arguments)
        self._nested(declaration.meta.blocks, "", bindings, {})
        # A precondition reads an element too, but changes nothing; a provisioner acts on it.
        self._arguments[configured:] = [
            entry for entry in self._arguments[configured:] if not entry[0].startswith("lifecycle")
        ]
        own = [self._repetition(a) for a in (declaration.count, declaration.for_each) if a]
        return own + self._dynamics

    def _nested(
        self,
        blocks: Iterable[NestedBlock],
        prefix: str,
        bindings: Mapping[str, Shape],
        iterators: Mapping[str, Shape],
    ) -> None:
        for block in blocks:
            path, inner = prefix + block.type, iterators
            if block.for_each and block.iterator:
                collection = self._trace(path, block.for_each, {**bindings, **iterators})
                each = self._context.bounded(partial(iterator, collection, Iteration()))
                inner = {**iterators, block.iterator: each}
                self._dynamic(block, path, collection, iterators.get(block.iterator))
            for name, argument in block.body.arguments.items():
                if _is_worth_tracing(argument):
                    self._trace(f"{path}.{name}", argument, {**bindings, **inner})
            self._nested(block.body.blocks, f"{path}.", bindings, inner)

    def _trace(self, path: str, argument: Argument, bindings: Mapping[str, Shape]) -> Shape:
        context = self._context
        shape = context.bounded(partial(context.trace, self._declaration, argument, bindings))
        if "count" in bindings or "each" in bindings:
            self._arguments.append((path, self._marks(shape)))
        return shape

    def _marks(self, shape: Shape) -> Marks:
        marks = self._context.lineage.budget.attempt(lambda: shape.all_marks)
        return frozenset([marks]) if isinstance(marks, Taint) else marks

    def _examine(self, found: Repetition, examine: Callable[[], object]) -> Repetition:
        """Return the repetition, examined. Past a limit it keeps only a gap that names it."""
        limit = self._context.lineage.budget.attempt(examine)
        if isinstance(limit, Taint):
            found.shape, found.dependences = Shape(marks=frozenset([limit])), []
        return found

    def _dynamic(self, block: NestedBlock, path: str, shape: Shape, outer: Shape | None) -> None:
        assert block.for_each and block.iterator
        self._labels[path] += 1
        label = path if self._labels[path] == 1 else f"{path}#{self._labels[path]}"
        place = (block.file.path, block.file.line(block.start))
        found = Repetition(
            self._context.module, self._declaration, "dynamic", block.for_each, shape, *place, label
        )
        if outer is not None:
            found.shadows = block.iterator
            self._examine(found, partial(_note_hidden_fields, found, block, outer))
        self._dynamics.append(found)

    def _repetition(self, argument: Argument) -> Repetition:
        context, declaration = self._context, self._declaration
        shape, loop = context.repetition(declaration, argument), context.loop(declaration)
        place = (declaration.file.path, declaration.line)
        found = Repetition(context.module, declaration, argument.name, argument, shape, *place)
        # Where a limit cut an argument short, what it does with its position is not known.
        found.shape = shape.marked(m for _, marks in self._arguments for m in LIMITS & marks)
        return self._examine(found, partial(self._dependences, found, loop))

    def _dependences(self, found: Repetition, loop: Iteration) -> None:
        shape = found.shape
        found.measured = [
            Dependence("length", mark.of, argument=name)
            for name, marks in self._arguments
            for mark in marks
            if type(mark) is Length
        ]
        if found.construct == "count":
            lengths = [mark.of for mark in shape.marks if type(mark) is Length]
            found.dependences += [Dependence("driver", source) for source in lengths]
            found.dependences += self._picks({loop}, lengths)
        else:
            found.dependences.append(Dependence("driver", shape))
            self._keys(found, loop)

    def _picks(
        self,
        loops: set[Iteration],
        lengths: Iterable[Shape] = (),
        own: Iteration | None = None,
        doubtful: Collection[Iteration] = (),
    ) -> Iterator[Dependence]:
        for name, marks in self._arguments:
            for mark in marks:
                if type(mark) is not FromElement or mark.loop not in loops or not (mark.by or own):
                    continue
                if mark.loop in doubtful and mark.by and mark.by.how == "index":
                    continue
                # A map from index to value pins its entries, unless its length is the count: then
                # removing one means renumbering the rest.
                is_label = mark.by and mark.by.how == "label"
                if not is_label or any(share_origin(mark.source, of) for of in lengths):
                    yield _pick(name, mark)

    def _keys(self, found: Repetition, loop: Iteration) -> None:
        loops, marks = found.shape.loops, found.key_marks
        positions = [mark for mark in marks if type(mark) is Position and mark.loop in loops]
        counted = {position.loop for position in positions}
        counted |= self._written_positions(marks, loop)
        found.numbered = any(position.how == "number" for position in positions)
        found.ranged = [position.over for position in positions if position.over]
        found.named = any(
            type(mark) is FromElement and mark.loop in loops and not _is_numbers(mark.source)
            for mark in marks
        ) or (bool(positions) and _has_written_keys(found.shape))
        found.dependences += [
            Dependence("key", position.over, position.how, loop=position.loop)
            for position in positions
            if position.over and position.how != "number"
        ]
        # `"${i}-${names[i]}"` holds the position and the element, whatever the arguments read.
        found.dependences += [
            Dependence("key", mark.source, "index", loop=mark.loop)
            for mark in marks
            if type(mark) is FromElement and mark.by and mark.loop in counted
        ]
        # Keys that may be a map's are not shown to be positions by what `index` finds elsewhere.
        doubtful = {position.loop for position in positions if position.how == "maybe"}
        doubtful -= {position.loop for position in positions if position.how != "maybe"}
        found.dependences += self._picks(counted, own=loop, doubtful=doubtful)
        # Where the key too is picked from a parallel list, the lists are a table, kept in step.
        tables = {mark.loop for mark in marks if type(mark) is FromElement and mark.by}
        found.dependences += self._values(found, (loops | {loop}) - (counted - doubtful), tables)

    def _written_positions(self, key_marks: Marks, own: Iteration) -> set[Iteration]:
        """Return the loops over numbers that are written out, if they are keys and indexes."""
        loops = {own} | {m.loop for m in key_marks if type(m) is FromElement and not m.by}
        return {
            mark.loop
            for _, marks in self._arguments
            for mark in marks
            if type(mark) is FromElement and mark.loop in loops
            if mark.by == Position(mark.loop, "number")
        }

    def _values(
        self, found: Repetition, loops: frozenset[Iteration], tables: set[Iteration]
    ) -> Iterator[Dependence]:
        for name, marks in self._arguments:
            in_step = loops | {m.inner for m in marks if type(m) is LookedUp and m.outer in loops}
            for mark in marks:
                if type(mark) is Position and mark.loop in in_step and mark.over:
                    yield Dependence("value", mark.over, mark.how, name)
                elif (
                    type(mark) is FromElement and mark.loop in in_step and mark.by and mark.by.over
                ):
                    over = mark.by.over
                    if mark.by.how == "maybe" or mark.loop in tables:
                        continue
                    if not _is_in_step(over, mark.source):
                        is_slot = mark.wraps or _is_numbers(mark.source)
                        how = "index" if is_slot else "paired"
                        yield Dependence("value", over, how, name, selected=mark.source)
                    else:
                        found.matched.append(name)


def _note_hidden_fields(found: Repetition, block: NestedBlock, outer: Shape) -> None:
    inner_names = found.shape.element.contents.names
    outer_names = (outer.attribute("value") or ANYTHING).contents.names
    if inner_names and outer_names and block.iterator:
        read = set(_fields_read(block.body, block.iterator))
        found.hidden_fields = tuple(sorted(read & outer_names - inner_names))


def _is_worth_tracing(argument: Argument) -> bool:
    expr = argument.expr
    if type(expr) is syntax.Literal:
        return False
    return bool(_WORTH_TRACING.search(argument.file.code, expr.start, expr.end))


def _pick(argument: str | None, mark: FromElement) -> Dependence:
    how = "wrapped" if mark.wraps else "index" if mark.by else "element"
    return Dependence("pick", mark.source, how, argument, mark.path)


def _is_numbers(collection: Shape) -> bool:
    return all(route.origin.kind == "range" for route in collection.routes())


def _has_written_keys(collection: Shape) -> bool:
    nodes = (route.origin.node for route in collection.routes())
    return any(isinstance(node, syntax.ObjectOf) and node.items for node in nodes)


def _origins(collection: Shape) -> set[Origin]:
    return {route.origin for route in collection.routes()}


def share_origin(one: Shape, other: Shape) -> bool:
    """Return whether some place decides the elements of both collections."""
    return one is other or not _origins(one).isdisjoint(_origins(other))


def _is_in_step(positions: Shape, other: Shape) -> bool:
    """Return whether `other` is made from all that `positions` is, and in the same way, so that an
    edit shifts both alike.
    """
    if all_rearrangements(positions) != all_rearrangements(other):
        return False
    written = {origin for origin in _origins(positions) if origin.kind != "block"}
    return share_origin(positions, other) and written <= _origins(other)


def _fields_read(body: Body, name: str) -> Iterator[str]:
    for _, argument in body.all_arguments():
        for node in syntax.walk(argument.expr):
            match node:
                case syntax.GetAttr(syntax.GetAttr(syntax.Name(root), "value"), read) if (
                    root == name
                ):
                    yield read


def picked_part(dependence: Dependence) -> tuple[tuple[str, ...], set[str]]:
    """Return the field that a pick reads, as the listed elements call it, and the taints that it
    has.
    """
    part = Budget().attempt(partial(_picked_part, dependence))
    return (dependence.path or (), {part.kind}) if isinstance(part, Taint) else part


def _picked_part(dependence: Dependence) -> tuple[tuple[str, ...], set[str]]:
    shape, path = dependence.source.element, dependence.path or ()
    for name in path:
        shape = shape.attribute(name) or ANYTHING
    copied = {m.path for m in shape.marks if type(m) is FromElement and not (m.by or m.computed)}
    kinds: set[str] = {mark.kind for mark in shape.marks if type(mark) is Taint}
    return min(copied, key=lambda found: (-len(found), found), default=path), kinds
