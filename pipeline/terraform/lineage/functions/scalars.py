"""Functions that measure, test, mark or choose among their arguments."""

from __future__ import annotations

import math
from dataclasses import replace

from pipeline.hcl.syntax import Call, Expr, GetAttr, Name, TupleOf, ungroup
from pipeline.hcl.syntax import Literal as Constant
from pipeline.terraform.lineage.access import or_anything
from pipeline.terraform.lineage.arithmetic import boolean, number
from pipeline.terraform.lineage.fallbacks import in_turn
from pipeline.terraform.lineage.functions.collections import is_padding
from pipeline.terraform.lineage.functions.registry import TracedCall, rule
from pipeline.terraform.lineage.marks import (
    NO_MARKS,
    FromElement,
    Length,
    Marks,
    Origin,
    Taint,
    as_doubtful,
    computed,
    lifted,
    taints,
    unordered,
)
from pipeline.terraform.lineage.shapes import (
    WILDCARD,
    Shape,
    either,
    filtered,
    marks_of,
)

FALLBACK = "fallback"
"""In a trail: the value stands in for one that is missing, as a default does."""


@rule("length")
def _length(traced: TracedCall) -> Shape:
    of = traced.args[0]
    if of.kind == "string":
        return number(0, math.inf, [of])
    marks = computed(unordered(of.marks)) | {Length(of)}
    # `length([x])` is a way to write 1.
    is_one = of.high <= 1 and type(ungroup(traced.node.args[0])) is TupleOf
    growable = of.growable and not is_one
    return Shape("number", marks, of.low, of.high, growable=growable, not_null=True)


@rule("min", "max")
def _extreme(traced: TracedCall) -> Shape:
    choose = min if traced.node.name.endswith("min") else max
    return number(
        choose(a.low for a in traced.args), choose(a.high for a in traced.args), traced.args
    )


@rule("ceil", "floor", "tonumber")
def _rounded(traced: TracedCall) -> Shape:
    # Outwards, whichever way the function rounds: the bounds are floats, and not exact.
    return number(traced.args[0].low // 1, -(-traced.args[0].high // 1), traced.args)


@rule("signum")
def _signum(traced: TracedCall) -> Shape:
    low, high = traced.args[0].low, traced.args[0].high
    return number(-1 if low < 0 else 0, (high > 0) - (high < 0), traced.args)


@rule("tobool")
def _tobool(traced: TracedCall) -> Shape:
    return boolean(traced.args[0].all_marks)


@rule("can")
def _can(traced: TracedCall) -> Shape:
    tested = traced.args[0]
    inner = taints(tested.all_marks, "after_apply") - tested.marks
    unknown = lifted(inner | _unknown_attributes(tested), traced.obstacle("can"))
    # Whether a sensitive value can be read is not itself sensitive.
    return boolean(tested.all_marks - inner - taints(tested.all_marks, "sensitive") | unknown)


def _unknown_attributes(shape: Shape) -> Marks:
    """Return what may be unknown in whole instances of a resource or module."""
    marks = shape.contents.unlisted_marks()
    if any(isinstance(source, Origin) and source.kind == "block" for source in shape.sources):
        marks = shape.contents.element.contents.unlisted_marks()
    return as_doubtful(taints(marks, "after_apply"))


@rule("contains", arity=2)
def _contains(traced: TracedCall) -> Shape:
    return boolean(marks_of(traced.args))


@rule("issensitive")
def _issensitive(_: TracedCall) -> Shape:
    return boolean(NO_MARKS)


@rule("tostring")
def _tostring(traced: TracedCall) -> Shape:
    return replace(traced.args[0], kind="string", text=traced.args[0].constant, exact=True)


@rule("sensitive")
def _sensitive(traced: TracedCall) -> Shape:
    return traced.args[0].marked([Taint("sensitive", "sensitive()")])


@rule("nonsensitive")
def _nonsensitive(traced: TracedCall) -> Shape:
    return _without(traced.args[0], "sensitive")


def _fallback(shape: Shape) -> Shape:
    return shape.named(FALLBACK) if shape.sources else shape


@rule("try")
def _try(traced: TracedCall) -> Shape:
    first, *rest = traced.args
    match [ungroup(each) for each in traced.node.args]:
        case [written, *_] if _cannot_fail(written):
            rest = [
                _without(each, "after_apply", "deferred", "impure", "sensitive") for each in rest
            ]
        case [Call("nonsensitive", (secret,)), again] if _same(traced, secret, again):
            # It fails only on a value that is not sensitive.
            rest = [_without(each, "sensitive") for each in rest]
    tried = [first, *rest][:-1]
    # try() gives up on a value with anything unknown inside it.
    shape = either(in_turn([first, *map(_fallback, rest)]))
    inner = taints(marks_of(tried), "after_apply") - shape.marks
    inner = inner.union(*map(_unknown_attributes, tried))
    unknown = as_doubtful(lifted(inner, traced.obstacle("try")))
    return replace(shape, not_null=False).marked(unknown) if unknown else shape


def _cannot_fail(expr: Expr) -> bool:
    match expr:
        case Constant() | Name() | GetAttr(Name("var" | "local" | "each" | "count")):
            return True
    return False


def _same(traced: TracedCall, one: Expr, other: Expr) -> bool:
    return traced.tracer.file.text(one) == traced.tracer.file.text(other)


def _without(shape: Shape, *kinds: str) -> Shape:
    return filtered(shape, lambda marks: marks - taints(marks, *kinds))


def _is_filled(shape: Shape) -> bool:
    """Return whether it is a string with something written in it, or a listed name."""
    is_listed = any(
        type(m) is FromElement and not (m.path or m.computed) and m.source.kind in ("list", "set")
        for m in shape.marks
    )
    is_written = shape.not_null and bool((shape.text or "").strip(WILDCARD))
    return shape.kind == "string" and (is_written or (is_listed and not _may_be_blank(shape)))


def _may_be_blank(element: Shape) -> bool:
    """Return whether a list that it comes from has a null or an empty string written in it."""
    lists = (mark.source for mark in element.marks if type(mark) is FromElement)
    nodes = (route.origin.node for each in lists for route in each.routes())
    items = (item for node in nodes if isinstance(node, TupleOf) for item in node.items)
    return any(not isinstance(item, Constant) or item.value in (None, "") for item in items)


@rule("coalesce", "coalescelist")
def _coalesce(traced: TracedCall) -> Shape:
    args = in_turn(traced.args, skips_null=True)
    if _is_filled(args[0]):
        args = [args[0], *(_without(each, "after_apply", "deferred") for each in args[1:])]
    shape = either([arg for arg in args if not is_padding(arg)] or args)
    # Padding is no origin of elements, but it is what the result is when the rest is empty.
    sizes = [arg.high for arg in traced.args if is_padding(arg) and arg.high]
    if not sizes:
        return shape
    return replace(shape, low=min(shape.low, *sizes), high=max(shape.high, *sizes))


@rule("one")
def _one(traced: TracedCall) -> Shape:
    element = or_anything(traced.args[0].element)
    return replace(element, low=min(element.low, 0), not_null=False)


@rule("element", arity=2)
def _element(traced: TracedCall) -> Shape:
    return traced.tracer.read(traced.args[0], traced.args[1], traced.node, wraps=True)


@rule("lookup", arity=2)
def _lookup(traced: TracedCall) -> Shape:
    container, key, *default = traced.args
    key = key if traced.expanded else traced.tracer.as_key(key, traced.node.args[1])
    if container.kind == "any":
        container = replace(container, kind="map")
    if default and key.constant is not None and container.attribute(key.constant) is None:
        return default[0].marked(unordered(container.marks))
    return either(
        in_turn([traced.tracer.read(container, key, traced.node), *map(_fallback, default)])
    )
