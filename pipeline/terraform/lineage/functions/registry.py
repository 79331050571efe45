"""Finds the rule for a call. A function without one reads all of its arguments and is opaque."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from pipeline.hcl.syntax import Call
from pipeline.terraform.lineage.access import or_anything
from pipeline.terraform.lineage.arithmetic import boolean
from pipeline.terraform.lineage.marks import (
    Obstacle,
    Taint,
    computed,
)
from pipeline.terraform.lineage.shapes import (
    Shape,
    TupleItems,
    marks_of,
)

if TYPE_CHECKING:
    from pipeline.terraform.lineage.expressions import Tracer

_BOOLEAN = {"alltrue", "anytrue", "startswith", "endswith", "strcontains", "fileexists"}
_NUMERIC = {"abs", "log", "pow", "parseint", "sum", "timecmp"}
_UNTYPED = {"regex", "templatefile", "templatestring", "ephemeralasnull"}
IMPURE = {"uuid", "timestamp", "plantimestamp", "bcrypt"}


class TracedCall(NamedTuple):
    """One call. After `f(xs...)`, the last of `args` stands for each element of `expanded`."""

    tracer: Tracer
    node: Call
    args: list[Shape]
    expanded: Shape | None

    def obstacle(self, function: Literal["try", "can", "compact", "distinct"]) -> Obstacle:
        """Return this call as what makes a whole value unknown."""
        file = self.tracer.file
        return Obstacle(function, file.path, file.line(self.node.start))


_Rule = Callable[[TracedCall], Shape]
RULES: dict[str, tuple[int, _Rule]] = {}


def call(tracer: Tracer, node: Call, args: list[Shape]) -> Shape:
    """Return the shape of a function call, given the shapes of its arguments."""
    name, expanded = node.name.removeprefix("core::"), None
    if node.expand and args:
        expanded = args[-1]
        args = [*args[:-1], or_anything(expanded.element)]
    arity, shape_of = RULES.get(name, (0, None))
    if shape_of is None or len(args) < arity:
        return _opaque(name, args)
    shape = shape_of(TracedCall(tracer, node, args, expanded))
    if expanded is None:
        return shape
    high = shape.high if expanded.high <= 1 or name in ("min", "max") else math.inf
    sources = (
        shape.sources if isinstance(expanded.contents, TupleItems) else (expanded, *shape.sources)
    )
    low, loops = min(shape.low, 0), shape.loops | expanded.loops
    return replace(shape, low=low, high=high, sources=sources, loops=loops)


def _opaque(name: str, args: list[Shape]) -> Shape:
    marks = computed(marks_of(args))
    if name in _BOOLEAN:
        return boolean(marks)
    if name in IMPURE:
        marks |= {Taint("impure", name)}
    if name in _UNTYPED or "::" in name:
        return Shape("any", marks)
    kind = "number" if name in _NUMERIC else "list" if name == "regexall" else "string"
    low = -math.inf if name == "sum" and any(arg.element.low < 0 for arg in args) else 0
    return Shape(kind, marks, low, sources=tuple(arg for arg in args if arg.sources), not_null=True)


def rule(*names: str, arity: int = 1) -> Callable[[_Rule], _Rule]:
    """Register what the named functions do to shapes. `arity` is their fewest arguments."""

    def register(shape_of: _Rule) -> _Rule:
        RULES.update(dict.fromkeys(names, (arity, shape_of)))
        return shape_of

    return register
