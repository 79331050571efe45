"""What a traced value depends on, and where a collection is written."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.model import Declaration, Module

if TYPE_CHECKING:
    from pipeline.terraform.lineage.shapes import Shape

OriginKind: TypeAlias = Literal["literal", "file", "input", "outside", "block", "range"]


@dataclass(frozen=True, eq=False, slots=True)
class Origin:
    """A place that decides a collection's elements.

    `literal` and `file` can be edited: the collection is at `steps` within the value of `node`.
    `input` is a variable, `outside` a data source, attribute or unseen module, `block` the
    instances of `declaration`, and `range` plain numbers.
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


class Route(NamedTuple):
    """An origin, and the named values on the way back to it."""

    origin: Origin
    via: tuple[str, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Iteration:
    """One iteration: a `for`, a `range`, or the repetition of `owner`."""

    owner: Declaration | None = None


@dataclass(frozen=True, slots=True)
class Position:
    """Depends on how far `loop` has got.

    An `index` is a position in the list `over`, and `maybe` is one if `over` is a list. A `number`
    only counts, as `count.index` does; `over` is then the collection whose length it runs to.
    A `label` is a `count.index` that is used as a map's key.
    """

    loop: Iteration
    how: Literal["index", "maybe", "number", "label"]
    over: Shape | None = None


@dataclass(frozen=True, slots=True)
class Picked:
    """Comes from the element of `source` that `loop` is at, read down to `path`.

    `by` is the position that selected it, or None for the loop's own element. Once `sealed`, the
    value was computed from the element and further attribute reads no longer extend `path`.
    """

    loop: Iteration
    source: Shape
    by: Position | None = None
    wraps: bool = False
    path: tuple[str, ...] = ()
    sealed: bool = False


@dataclass(frozen=True, slots=True)
class Tied:
    """Looked up by an element of `outer` in a map that `inner` built, so both are in step."""

    inner: Iteration
    outer: Iteration


@dataclass(frozen=True, slots=True)
class Length:
    of: Shape


@dataclass(frozen=True, slots=True)
class Wrapped:
    """Went through `%`, so as an index it goes round its list."""


@dataclass(frozen=True, slots=True)
class IdOf:
    """Is the `id` of `declaration`, at the very place where it is read."""

    module: Module
    declaration: Declaration


@dataclass(frozen=True, slots=True)
class Taint:
    """Would stop a plan if it reached a key, or (`gap`) could not be traced.

    For `after_apply`, `subject` is an attribute of `declaration`. It is `doubtful` where tracing
    cannot tell that it arrives: it is from just one of several callers, or lifted by `try`.
    """

    kind: Literal["after_apply", "impure", "sensitive", "gap"]
    subject: str
    module: Module | None = None
    declaration: Declaration | None = None
    doubtful: bool = False


Mark: TypeAlias = Position | Picked | Tied | Length | Wrapped | IdOf | Taint
Marks: TypeAlias = frozenset[Mark]
NO_MARKS: Marks = frozenset()


def taints(marks: Marks, *kinds: str) -> Marks:
    return frozenset(m for m in marks if type(m) is Taint and (not kinds or m.kind in kinds))


def doubted(marks: Marks) -> Marks:
    return frozenset(replace(m, doubtful=True) if type(m) is Taint else m for m in marks)


def sealed(marks: Marks) -> Marks:
    """The marks of a value computed from one with these."""
    if not any(type(mark) is Picked and not mark.sealed for mark in marks):
        return marks
    return frozenset(replace(m, sealed=True) if type(m) is Picked else m for m in marks)


def deciding(marks: Marks) -> Marks:
    """What a condition with these marks passes on to the collection that it switches or filters."""
    return sealed(frozenset(mark for mark in marks if type(mark) in (Taint, Picked)))


def descended(marks: Marks, name: str) -> Marks:
    """The marks of the attribute `name` of a value with these."""
    return frozenset(
        Picked(m.loop, m.source, m.by, m.wraps, (*m.path, name))
        if type(m) is Picked and not m.sealed
        else m
        for m in marks
    )
