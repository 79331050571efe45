"""Functions that measure, test, mark or choose among their arguments."""

from __future__ import annotations

import math
from dataclasses import replace

from pipeline.terraform.lineage.access import or_anything
from pipeline.terraform.lineage.arithmetic import boolean, number
from pipeline.terraform.lineage.functions.collections import is_padding
from pipeline.terraform.lineage.functions.registry import Use, rule
from pipeline.terraform.lineage.marks import (
    NO_MARKS,
    Length,
    Taint,
    doubted,
    sealed,
    taints,
)
from pipeline.terraform.lineage.shapes import (
    Shape,
    either,
    filtered,
    marks_of,
)

FALLBACK = "fallback"
"""In a trail: the value stands in for one that is missing, as a default does."""


@rule("length")
def _length(use: Use) -> Shape:
    of = use.args[0]
    if of.kind == "string":
        return number(0, math.inf, [of])
    marks = sealed(of.marks) | {Length(of)}
    return Shape("number", marks, of.low, of.high, growable=of.growable, not_null=True)


@rule("min", "max")
def _extreme(use: Use) -> Shape:
    choose = min if use.node.name.endswith("min") else max
    return number(choose(a.low for a in use.args), choose(a.high for a in use.args), use.args)


@rule("ceil", "floor", "tonumber")
def _rounded(use: Use) -> Shape:
    # Outwards, whichever way the function rounds: the bounds are floats, and not exact.
    return number(use.args[0].low // 1, -(-use.args[0].high // 1), use.args)


@rule("signum")
def _signum(use: Use) -> Shape:
    low, high = use.args[0].low, use.args[0].high
    return number(-1 if low < 0 else 0, (high > 0) - (high < 0), use.args)


@rule("tobool", "can")
def _tested(use: Use) -> Shape:
    return boolean(use.args[0].all_marks)


@rule("contains", arity=2)
def _contains(use: Use) -> Shape:
    return boolean(marks_of(use.args))


@rule("issensitive")
def _issensitive(_: Use) -> Shape:
    return boolean(NO_MARKS)


@rule("tostring")
def _tostring(use: Use) -> Shape:
    return replace(use.args[0], kind="string", text=use.args[0].constant, exact=True)


@rule("sensitive")
def _sensitive(use: Use) -> Shape:
    return use.args[0].marked([Taint("sensitive", "sensitive()")])


@rule("nonsensitive")
def _nonsensitive(use: Use) -> Shape:
    return filtered(use.args[0], lambda marks: marks - taints(marks, "sensitive"))


def _fallback(shape: Shape) -> Shape:
    return shape.named(FALLBACK) if shape.sources else shape


@rule("try")
def _try(use: Use) -> Shape:
    # try() gives up on a value with anything unknown inside it.
    shape = either([use.args[0], *map(_fallback, use.args[1:])])
    unknown = doubted(taints(marks_of(use.args[:-1]), "after_apply") - shape.marks)
    return replace(shape, not_null=False).marked(unknown) if unknown else shape


@rule("coalesce", "coalescelist")
def _coalesce(use: Use) -> Shape:
    shape = either([arg for arg in use.args if not is_padding(arg)] or use.args)
    # Padding is no origin of elements, but it is what the result is when the rest is empty.
    sizes = [arg.high for arg in use.args if is_padding(arg) and arg.high]
    if not sizes:
        return shape
    return replace(shape, low=min(shape.low, *sizes), high=max(shape.high, *sizes))


@rule("one")
def _one(use: Use) -> Shape:
    element = or_anything(use.args[0].element)
    return replace(element, low=min(element.low, 0), not_null=False)


@rule("element", arity=2)
def _element(use: Use) -> Shape:
    return use.tracer.read(use.args[0], use.args[1], use.node, wraps=True)


@rule("lookup", arity=2)
def _lookup(use: Use) -> Shape:
    container, key, *default = use.args
    if container.kind == "any":
        container = replace(container, kind="map")
    if default and key.constant is not None and container.attribute(key.constant) is None:
        return default[0].marked(container.marks)
    return either([use.tracer.read(container, key, use.node), *map(_fallback, default)])
