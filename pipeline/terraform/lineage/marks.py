"""Marks say what a traced value depends on, and origins where a collection is written.

As with shapes, none is changed once built, and none is frozen.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.model import Declaration, Module

if TYPE_CHECKING:
    from pipeline.terraform.lineage.contexts import TraceContext
    from pipeline.terraform.lineage.shapes import Shape

OriginKind: TypeAlias = Literal["literal", "file", "input", "outside", "block", "range"]


@dataclass(eq=False, slots=True)
class Origin:
    """A place that decides a collection's elements.

    `literal` and `file` can be edited: the collection is at `steps` within the value of `node`.
    `input` is a variable, `outside` a data source, attribute or unseen module, `block` the
    instances of `declaration`, whose `count` or `for_each` is `repeated_by` in `context`, and
    `range` plain numbers. For the output of an unfollowed module, `unseen_input` traces an input.
    For another state's output, `steps` lead to the entry that is read in `context`.
    A literal `is_extra` if it is one element that a `concat` puts beside a single list, and
    `is_in_loop` if a `for` makes it anew for each element of another collection.
    An input `is_required` if it is an attribute that its object type does not make optional, and
    `is_passed` if real code calls its module, and no environment sets it.
    """

    kind: OriginKind
    name: str
    repo: str
    path: str
    line: int
    node: Expr | None = None
    steps: tuple[str | int, ...] = ()
    module: Module | None = None
    declaration: Declaration | None = None
    repeated_by: Shape | None = None
    unseen_input: Callable[[str], Shape] | None = None
    is_extra: bool = False
    context: TraceContext | None = None
    is_in_loop: bool = False
    is_required: bool = False
    is_passed: bool = False


class Route(NamedTuple):
    """An origin, and the named values on the way back to it."""

    origin: Origin
    via: tuple[str, ...]


@dataclass(eq=False, slots=True)
class Iteration:
    """One loop: a `for`, a `range`, or the `count` or `for_each` of `owner`.

    A `for` is in `module`, at `place`: a path and a line.
    """

    owner: Declaration | None = None
    module: Module | None = None
    place: str = ""


@dataclass(unsafe_hash=True, slots=True)
class Position:
    """The mark of a value that depends on how far `loop` has got.

    An `index` is a position in the list `over`, and `maybe` is one if `over` is a list. A `number`
    only counts, as `count.index` does; `over` is then the collection whose length it runs to.
    A `label` is a `count.index` that is used as a map's key.

    A fallback is in the value `unless` something that comes from those fields is set. It
    `needs_null` if a type requires one of them.
    """

    loop: Iteration
    how: Literal["index", "maybe", "number", "label"]
    over: Shape | None = None
    unless: frozenset[FromElement] = frozenset()
    needs_null: bool = False


@dataclass(unsafe_hash=True, slots=True)
class FromElement:
    """The mark of a value from the element of `source` that `loop` is at, read down to `path`.

    `by` is the position that selected it, or None for the loop's own element. If `computed`, the
    value was computed from the element and further attribute reads no longer extend `path`.
    """

    loop: Iteration
    source: Shape
    by: Position | None = None
    wraps: bool = False
    path: tuple[str, ...] = ()
    computed: bool = False


@dataclass(unsafe_hash=True, slots=True)
class LookedUp:
    """The mark of a value looked up by an element of `outer` in a map that `inner` built."""

    inner: Iteration
    outer: Iteration


@dataclass(unsafe_hash=True, slots=True)
class Length:
    """The mark of a number computed from the length of the collection `of`."""

    of: Shape


@dataclass(unsafe_hash=True, slots=True)
class Wrapped:
    """The mark of a number that went through `%`, so that as an index it wraps around."""


@dataclass(unsafe_hash=True, slots=True)
class OneOrMany:
    """The mark of a number that a condition sets to 1 or to more, as `shared ? 1 : n` does."""


@dataclass(unsafe_hash=True, slots=True)
class Steady:
    """The mark of an argument of `declaration` that takes nothing from an instance's element."""

    declaration: Declaration


@dataclass(unsafe_hash=True, slots=True)
class IdOf:
    """The mark of the `id` of `declaration`, kept only at the place where it is read."""

    module: Module
    declaration: Declaration


@dataclass(unsafe_hash=True, slots=True)
class Listed:
    """The mark of a list whose order a data source or provider decides, or of text made from one.

    It is the `attribute` of `declaration`. The order of a set is only that of its values. In a list
    that `is_cut`, the order also decides which elements there are. Text that `is_run_together`
    has them with nothing between. Elements do not have this mark.
    """

    module: Module
    declaration: Declaration
    attribute: str
    is_set: bool = False
    is_cut: bool = False
    is_run_together: bool = False


@dataclass(unsafe_hash=True, slots=True)
class TakenAt:
    """The mark of a value from the element at a fixed `index` of such a list, and where."""

    listed: Listed
    index: int
    path: str
    line: int


@dataclass(unsafe_hash=True, slots=True)
class Rearranged:
    """The mark of a collection whose elements left their positions. They do not have this mark.

    `test` tells one filter from another.
    """

    how: Literal["sorted", "reversed", "filtered"]
    test: str = ""


@dataclass(unsafe_hash=True, slots=True)
class FilteredBy:
    """The mark of a collection that keeps or drops elements by a list or a switch, `among`."""

    among: Shape


class Obstacle(NamedTuple):
    """What makes a value unknown that need not be, and where it is written.

    `try` and `can` give up on all of a value for one unknown part. A `set` with such a part has no
    known length, and nor has what `compact`, `distinct` or the `filter` of a `for` makes by
    testing one. A data source waits for the blocks in `names`: those in the `depends_on` of
    `address`, which may be a call around it, or those to which it has a direct `reference`.
    """

    kind: Literal["try", "can", "set", "filter", "compact", "distinct", "depends_on", "reference"]
    path: str = ""
    line: int = 0
    address: str = ""
    names: tuple[str, ...] = ()


@dataclass(unsafe_hash=True, slots=True)
class Taint:
    """The mark of a value that would stop a plan as a key, or (`gap`) could not be traced.

    It has nothing to do with Terraform's tainted instances.

    For `after_apply`, `subject` is an attribute of `declaration`; for `sensitive`, that is the
    variable or output that says so. It is `doubtful` where tracing cannot tell that it arrives:
    it is from just one of several callers, or lifted by `try`. A `deferred` attribute is a data
    source's, and is unknown only while what that waits for changes. One that is `of_one` instance
    is read by a constant key, so other instances do not matter.
    """

    kind: Literal["after_apply", "deferred", "impure", "sensitive", "gap"]
    subject: str
    module: Module | None = None
    declaration: Declaration | None = None
    doubtful: bool = False
    obstacle: Obstacle | None = None
    of_one: bool = False


Mark: TypeAlias = (Position | FromElement | LookedUp | Length | Wrapped | IdOf | Taint) | (
    Listed | TakenAt | Rearranged | FilteredBy | OneOrMany | Steady
)
Marks: TypeAlias = frozenset[Mark]
NO_MARKS: Marks = frozenset()
IN_SET = Obstacle("set")
IN_FILTER = Obstacle("filter")
_TESTS = ("filter", "compact", "distinct")
_OF_THE_WHOLE = frozenset({Listed, Rearranged, FilteredBy})


def taints(marks: Marks, *kinds: str) -> Marks:
    """Return the taints among the marks: of these kinds, or of any."""
    return frozenset(m for m in marks if type(m) is Taint and (not kinds or m.kind in kinds))


def as_doubtful(marks: Marks) -> Marks:
    """Return the marks with every taint made doubtful."""
    return frozenset(replace(m, doubtful=True) if type(m) is Taint else m for m in marks)


def lifted(marks: Marks, obstacle: Obstacle | None) -> Marks:
    """Return the taints of a value's parts, as the obstacle puts them on the whole value.

    It takes the place of a test of elements, which only explains why that part is unknown.
    """
    return frozenset(
        replace(m, obstacle=obstacle)
        if m.kind == "after_apply" and (not m.obstacle or m.obstacle.kind in _TESTS)
        else m
        for m in marks
        if type(m) is Taint
    )


def is_of_set(mark: Mark) -> bool:
    """Return whether it hides only a set's length, and not the elements that `for` visits."""
    return type(mark) is Taint and mark.obstacle is IN_SET


def needing_length(marks: Marks) -> Marks:
    """Return the marks of a result that is wholly unknown while a set's length is."""
    return frozenset(
        replace(m, obstacle=None) if type(m) is Taint and is_of_set(m) else m for m in marks
    )


def unordered(marks: Marks) -> Marks:
    """Return the marks without those of a collection's order, which its parts and size lack."""
    if _OF_THE_WHOLE.isdisjoint(map(type, marks)):
        return marks
    return frozenset(mark for mark in marks if type(mark) not in _OF_THE_WHOLE)


def computed(marks: Marks) -> Marks:
    """Return the marks of a value computed from one with these."""
    if not marks or not any(type(mark) is FromElement and not mark.computed for mark in marks):
        return marks
    return frozenset(
        FromElement(m.loop, m.source, m.by, m.wraps, m.path, True) if type(m) is FromElement else m
        for m in marks
    )


def condition_marks(marks: Marks) -> Marks:
    """Return what a condition with these marks passes on to a collection that it decides."""
    return computed(frozenset(mark for mark in marks if type(mark) in (Taint, FromElement)))


def attribute_marks(marks: Marks, name: str) -> Marks:
    """Return the marks of the attribute `name` of a value with these."""
    return frozenset(
        FromElement(m.loop, m.source, m.by, m.wraps, (*m.path, name))
        if type(m) is FromElement and not m.computed
        else m
        for m in marks
    )
