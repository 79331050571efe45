"""A shape stands for every value that an expression could have.

Its parts are worked out only when read: most of a large configuration never reaches a key.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from pipeline.terraform.lineage.budget import spend
from pipeline.terraform.lineage.marks import (
    NO_MARKS,
    Iteration,
    Mark,
    Marks,
    Origin,
    Route,
    Taint,
    attribute_marks,
    unordered,
)

COLLECTIONS = ("list", "set", "map")
WILDCARD = "\0"
MAX_ROUTES = 200
_MAX_INDEX_DIGITS = 9


class Contents:
    """The elements, keys and attributes of a shape. This base knows nothing of them."""

    def field(self, name: str) -> Shape | None:
        """Return an attribute, or None where there certainly is none of that name."""
        return self.element

    def item(self, index: int) -> Shape:
        return self.element

    @cached_property
    def element(self) -> Shape:
        return ANYTHING

    @cached_property
    def key(self) -> Shape:
        return STRING

    @cached_property
    def names(self) -> frozenset[str] | None:
        """The attribute names that were seen, or None where none could be."""
        return None

    @cached_property
    def marks(self) -> Marks:
        """The marks of all parts, at any depth."""
        return NO_MARKS

    def unlisted_marks(self) -> Marks:
        """Return the marks of an instance's attributes, which `marks` spares itself."""
        return NO_MARKS


OPAQUE = Contents()


@dataclass(eq=False, slots=True)
class Shape:
    """Every value that an expression could have.

    Never changed once built; not frozen because that would triple the cost of building one.

    `kind` is string, number, bool, list (tuples too), set, map (objects too), null or any; it is
    `exact` where no other kind is possible. `low` and `high` bound a number, or a collection's
    length, as written today; `growable` says that adding to a literal would lift that bound.
    `text` is a string's content with WILDCARD for what varies. `marks` hold for every part too.
    `loops` are the iterations that made the elements. `trail` names the values passed through.
    One that `is_filled_in` is made by a loop, and so is not null whatever is listed or passed.
    """

    kind: str = "any"
    marks: Marks = NO_MARKS
    low: float = 0
    high: float = math.inf
    contents: Contents = OPAQUE
    sources: tuple[Origin | Shape, ...] = ()
    loops: frozenset[Iteration] = field(default=frozenset())
    growable: bool = False
    exact: bool = True
    text: str | None = None
    not_null: bool = False
    trail: tuple[str, ...] = ()
    is_filled_in: bool = False

    def with_marks(self, marks: Marks, trail: tuple[str, ...] = ()) -> Shape:
        """Return a copy with these marks in place of its own, reached through `trail`."""
        spend(1 + len(marks))
        return Shape(
            *(self.kind, marks, self.low, self.high, self.contents, self.sources, self.loops),
            *(self.growable, self.exact, self.text, self.not_null, trail + self.trail),
            self.is_filled_in,
        )

    def marked(self, marks: Iterable[Mark]) -> Shape:
        joined = self.marks.union(marks)
        return self if len(joined) == len(self.marks) else self.with_marks(joined)

    def named(self, name: str) -> Shape:
        return self.with_marks(self.marks, (name,))

    @property
    def all_marks(self) -> Marks:
        inner = self.contents.marks
        return self.marks | inner if inner else self.marks

    @property
    def constant(self) -> str | None:
        """The one string or whole number that this can be, as a key would spell it."""
        if self.text is not None:
            return None if WILDCARD in self.text else self.text
        is_whole = self.kind == "number" and self.low == self.high and self.low % 1 == 0
        return str(int(self.low)) if is_whole else None

    @property
    def index(self) -> int | None:
        """The one position in a list that this can be."""
        digits = self.constant or ""
        return int(digits) if digits.isdecimal() and len(digits) <= _MAX_INDEX_DIGITS else None

    def attribute(self, name: str) -> Shape | None:
        found = None if self.kind == "null" else self.contents.field(name)
        return found and self._part(
            found, attribute_marks(self.marks, name) if self.marks else NO_MARKS
        )

    def item(self, index: int) -> Shape:
        marks = attribute_marks(self.marks, str(index)) if self.marks else NO_MARKS
        return self._part(self.contents.item(index), marks)

    @property
    def element(self) -> Shape:
        return NOTHING if self.kind == "null" else self._part(self.contents.element, self.marks)

    @property
    def key(self) -> Shape:
        return self.element if self.kind == "set" else self._part(self.contents.key, self.marks)

    def _part(self, part: Shape, marks: Marks) -> Shape:
        spend(1 + len(marks))
        if part is NOTHING:
            return part
        marks = marks and unordered(marks)
        if self.contents is OPAQUE and self.sources:
            return Shape(part.kind, marks, sources=(self,))
        return part.with_marks(part.marks | marks, self.trail) if marks or self.trail else part

    def routes(self, avoiding: frozenset[str] = frozenset()) -> list[Route]:
        """Return the origins of the elements, nearest first, `avoiding` the values so named."""
        found: list[Route] = []
        seen: set[Origin | Shape] = set()
        pending: list[tuple[Origin | Shape, tuple[str, ...]]] = [(self, ())]
        for source, via in pending:
            if source in seen or len(found) == MAX_ROUTES:
                continue
            seen.add(source)
            if isinstance(source, Origin):
                found.append(Route(source, via))
            elif avoiding.isdisjoint(source.trail):
                pending.extend((inner, via + source.trail) for inner in source.sources)
        spend(len(pending))
        return found


ANYTHING = Shape()
STRING = Shape("string")
NULL = Shape("null", high=0)
NOTHING = Shape("null", high=0)
"""The element of an empty collection. Joining it with a shape leaves that shape."""


def gap(reason: str) -> Shape:
    """Return the shape of a value that could not be traced, for this reason."""
    return Shape(marks=frozenset([Taint("gap", reason)]))


def marks_of(shapes: Iterable[Shape]) -> Marks:
    """Return every mark of these shapes, at any depth."""
    marks = [shape.all_marks for shape in shapes]
    spend(sum(map(len, marks)))
    return NO_MARKS.union(*marks)


class TupleItems(Contents):
    """A tuple as written."""

    def __init__(self, items: Sequence[Shape]) -> None:
        self.items = items

    def item(self, index: int) -> Shape:
        return self.items[index] if 0 <= index < len(self.items) else self.element

    @cached_property
    def element(self) -> Shape:
        return either(self.items)

    @cached_property
    def marks(self) -> Marks:
        return marks_of(self.items)


class AttributeShapes(Contents):
    """The contents of a map or object: attributes by name, and `others` under computed `keys`."""

    def __init__(
        self, fields: Mapping[str, Shape], others: Sequence[Shape] = (), keys: Sequence[Shape] = ()
    ) -> None:
        self._fields, self._others, self._keys = fields, others, keys

    def field(self, name: str) -> Shape | None:
        return self._fields.get(name) or (either(self._others) if self._others else None)

    @cached_property
    def element(self) -> Shape:
        return either([*self._fields.values(), *self._others])

    @cached_property
    def key(self) -> Shape:
        return either([STRING, *self._keys] if self._fields else self._keys)

    @cached_property
    def names(self) -> frozenset[str] | None:
        return None if self._others else frozenset(self._fields)

    @cached_property
    def marks(self) -> Marks:
        return marks_of([*self._fields.values(), *self._others, *self._keys])


def each(element: Shape, key: Shape = STRING) -> Contents:
    """Return a collection whose elements all have one shape."""
    return AttributeShapes({}, [element], [key])


class EitherContents(Contents):
    """The parts of any of several shapes."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self._shapes = shapes
        self._fields: dict[str, Shape | None] = {}
        self._items: dict[int, Shape] = {}

    def field(self, name: str) -> Shape | None:
        if name not in self._fields:
            found = self._candidates(name)
            self._fields[name] = either(found) if found else None
        return self._fields[name]

    def _candidates(self, name: str) -> list[Shape]:
        return [part for shape in self._shapes if (part := shape.attribute(name))]

    def item(self, index: int) -> Shape:
        if index not in self._items:
            self._items[index] = either([shape.item(index) for shape in self._shapes])
        return self._items[index]

    @cached_property
    def element(self) -> Shape:
        return either([shape.element for shape in self._shapes])

    @cached_property
    def key(self) -> Shape:
        return either([shape.key for shape in self._shapes])

    @cached_property
    def names(self) -> frozenset[str] | None:
        known = [shape.contents.names for shape in self._shapes if shape.kind != "null"]
        return None if None in known else frozenset().union(*filter(None, known))

    @cached_property
    def marks(self) -> Marks:
        return NO_MARKS.union(*[shape.contents.marks for shape in self._shapes])


class MergedContents(EitherContents):
    """The contents of a `merge`: an attribute that a later map certainly has hides earlier ones."""

    def _candidates(self, name: str) -> list[Shape]:
        found = []
        for shape in reversed(self._shapes):
            if part := shape.attribute(name):
                found.append(part)
                if isinstance(shape.contents, AttributeShapes) and name in (
                    shape.contents.names or ()
                ):
                    break
        return found


def either(shapes: Iterable[Shape]) -> Shape:
    """Return a shape that covers all of these."""
    options = [shape for shape in dict.fromkeys(shapes) if shape is not NOTHING]
    if len(options) < 2:
        return options[0] if options else NOTHING
    spend(sum(len(shape.marks) + len(shape.loops) for shape in options))
    present = [shape for shape in options if shape.kind != "null"] or options
    kind, first = _common_kind(present), present[0]
    has_parts = kind not in ("string", "number", "bool")
    return Shape(
        kind,
        NO_MARKS.union(*[shape.marks for shape in options]),
        min(shape.low for shape in options),
        max(shape.high for shape in options),
        EitherContents(present) if has_parts else OPAQUE,
        tuple(shape for shape in present if shape.sources),
        first.loops.union(*[shape.loops for shape in present]),
        any(shape.growable for shape in present),
        all(shape.exact and shape.kind == kind for shape in present),
        first.text if all(shape.text == first.text for shape in present) else None,
        all(shape.not_null for shape in options),
        is_filled_in=all(shape.is_filled_in for shape in options),
    )


def _common_kind(shapes: Sequence[Shape]) -> str:
    kinds = {shape.kind for shape in shapes}
    if len(kinds) == 1:
        return kinds.pop()
    # People write `[]` as the fallback for a set or a map too, so it proves nothing.
    kinds = {s.kind for s in shapes if s.kind != "any" and (s.kind != "list" or s.high > 0)}
    filled = {s.kind for s in shapes if s.kind in kinds and s.high > 0} or kinds
    if len(filled) == 1:
        return filled.pop()
    if filled == {"list", "set"}:
        return "set"
    return "string" if filled and filled.isdisjoint(COLLECTIONS) else "any"


class FilteredContents(Contents):
    """The contents of another shape, with their marks changed."""

    def __init__(self, inner: Contents, change: Callable[[Marks], Marks]) -> None:
        self._inner, self._change = inner, change

    def field(self, name: str) -> Shape | None:
        found = self._inner.field(name)
        return found and filtered(found, self._change)

    def item(self, index: int) -> Shape:
        return filtered(self._inner.item(index), self._change)

    @cached_property
    def element(self) -> Shape:
        return filtered(self._inner.element, self._change)

    @cached_property
    def key(self) -> Shape:
        return filtered(self._inner.key, self._change)

    @cached_property
    def names(self) -> frozenset[str] | None:
        return self._inner.names

    @cached_property
    def marks(self) -> Marks:
        return self._change(self._inner.marks)

    def unlisted_marks(self) -> Marks:
        return self._change(self._inner.unlisted_marks())


def filtered(shape: Shape, change: Callable[[Marks], Marks]) -> Shape:
    """Return the shape with its marks changed at every depth."""
    spend(1 + len(shape.marks))
    if shape.contents is OPAQUE:
        return shape.with_marks(change(shape.marks)) if shape.marks else shape
    return replace(
        shape, marks=change(shape.marks), contents=FilteredContents(shape.contents, change)
    )
