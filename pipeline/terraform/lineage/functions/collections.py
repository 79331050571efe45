"""Functions that build collections, and so pass on where their elements come from."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from pipeline.terraform.lineage import files
from pipeline.terraform.lineage.access import or_anything, picks
from pipeline.terraform.lineage.arithmetic import product
from pipeline.terraform.lineage.budget import spend
from pipeline.terraform.lineage.functions.registry import Use, rule
from pipeline.terraform.lineage.inputs import scalar
from pipeline.terraform.lineage.marks import (
    NO_MARKS,
    Iteration,
    Length,
    Marks,
    Origin,
    Picked,
    Position,
    Taint,
    sealed,
    taints,
)
from pipeline.terraform.lineage.shapes import (
    NOTHING,
    STRING,
    Either,
    Inside,
    Items,
    Merged,
    Shape,
    each,
    either,
    marks_of,
)

MAX_FLATTEN_DEPTH = 8


def _built(kind: str, inside: Inside, parts: Sequence[Shape], marks: Marks = NO_MARKS) -> Shape:
    """A collection of the elements of `parts`."""
    return Shape(
        kind,
        sealed(marks.union(*[part.marks for part in parts])),
        max((part.low for part in parts), default=0),
        sum(float(part.high) for part in parts),
        inside,
        tuple(part for part in parts if not is_padding(part) or len(parts) == 1),
        frozenset().union(*[part.loops for part in parts]),
        any(part.growable and not is_padding(part) for part in parts),
        not_null=True,
    )


def is_padding(shape: Shape) -> bool:
    """The `[""]` that keeps `element` from failing on an empty list."""
    items = shape.inside.items if isinstance(shape.inside, Items) and not shape.trail else None
    return items is not None and all(item.text == "" or item.high == 0 for item in items)


def _elements(parts: Sequence[Shape]) -> Inside:
    return each(either(part.element for part in parts))


def _compared(kind: str, parts: Sequence[Shape]) -> Shape:
    """Which elements remain, or their order, depends on their values."""
    shape = _built(kind, _elements(parts), parts, taints(marks_of(parts)))
    shape.low = min(shape.low, 1)
    return shape


def _rounds(marks: Marks) -> set[Iteration]:
    return {mark.loop for mark in marks if type(mark) is Picked and mark.by is None}


@rule("index", arity=2)
def _index(use: Use) -> Shape:
    among, needle = use.args[:2]
    # A list that belongs to one round of an outer loop does not shift as that loop's does.
    loops = _rounds(needle.all_marks) - _rounds(among.marks) or _rounds(needle.all_marks)
    positions = [Position(loop, "index", among) for loop in loops]
    chosen = [m for m in sealed(needle.all_marks) if type(m) is Picked and m.by is not None]
    return Shape("number", taints(marks_of(use.args)).union(positions, chosen))


@rule("range")
def _range(use: Use) -> Shape:
    args, loop = use.args, Iteration()
    marks = marks_of(args)
    overs: list[Shape | None] = [mark.of for mark in marks if type(mark) is Length]
    numbers = Shape("number", frozenset(Position(loop, "number", o) for o in overs or [None]))
    start, limit = args[:2] if len(args) > 1 else (scalar(0), args[0])
    # It counts down if the limit is below the start.
    longest = max(limit.high - start.low, start.high - limit.low)
    return Shape(
        "list",
        frozenset(mark for mark in sealed(marks) if type(mark) in (Taint, Picked)),
        high=longest if len(args) < 3 else math.inf,
        inside=each(numbers),
        sources=(replace(use.tracer.origin(use.node), kind="range"),),
        loops=frozenset([loop]),
        growable=any(arg.growable for arg in args),
    )


@rule("cidrsubnets")
def _cidrsubnets(use: Use) -> Shape:
    # Numbered slots, as cidrsubnet(.., count.index) gives: there is no element to remove.
    origin = replace(use.tracer.origin(use.node), kind="range")
    return Shape("list", sealed(marks_of(use.args)), inside=each(STRING), sources=(origin,))


@rule("transpose")
def _transpose(use: Use) -> Shape:
    names = Shape("list", inside=each(STRING), sources=(use.args[0],))
    return Shape("map", taints(marks_of(use.args)), inside=each(names), sources=(use.args[0],))


@rule("toset", "setunion")
def _toset(use: Use) -> Shape:
    return _compared("set", use.args)


@rule("setsubtract", "setintersection")
def _subset(use: Use) -> Shape:
    return replace(_compared("set", use.args[:1]).marked(taints(marks_of(use.args))), low=0)


@rule("distinct", "compact", "sort", "matchkeys")
def _thinned(use: Use) -> Shape:
    return replace(_compared("list", use.args[:1]).marked(taints(marks_of(use.args))), low=0)


@rule("tolist", "reverse", "concat", "values")
def _listed(use: Use) -> Shape:
    return _built("list", _elements(use.args), use.args)


@rule("keys")
def _keys(use: Use) -> Shape:
    keys = STRING.marked(replace(use.args[0], kind="map").key.marks)
    return _built("list", each(keys), use.args[:1])


@rule("tomap")
def _tomap(use: Use) -> Shape:
    return replace(use.args[0], kind="map", exact=True)


@rule("merge")
def _merge(use: Use) -> Shape:
    maps = [arg if arg.kind != "any" else replace(arg, kind="map") for arg in use.args]
    return _built("map", Either(maps) if use.expanded else Merged(maps), maps)


@rule("zipmap", arity=2)
def _zipmap(use: Use) -> Shape:
    keys, values = use.args[:2]
    key = or_anything(keys.element)
    numbered = frozenset(m for m in key.marks if type(m) is Position and m.loop in keys.loops)
    value = or_anything(values.element).marked(picks(values, Shape("number", numbered)))
    shape = _built("map", each(value, key), [keys], taints(key.marks) | values.marks)
    shape.low = min(shape.low, 1)  # Keys may repeat.
    shape.loops |= values.loops
    if numbered:
        shape.sources += (values,)
    elif any(isinstance(source, Origin) and source.kind == "range" for source in values.sources):
        # Numbered slots are handed out in the order of the keys.
        loop = Iteration()
        shape.inside = each(value.marked([Position(loop, "index", keys)]), key)
        shape.loops |= {loop}
    return shape


@rule("slice", arity=3)
def _slice(use: Use) -> Shape:
    source, start, end = use.args[:3]
    marks = frozenset(picks(source, start) + picks(source, end))
    shape = _built("list", _elements([source]), [source], marks)
    if (width := end.high - max(start.low, 0)) < source.high:
        shape.high, shape.growable = max(width, 0), end.growable
    shape.low = 0
    return shape


@rule("chunklist", arity=2)
def _chunklist(use: Use) -> Shape:
    chunk = replace(_built("list", _elements(use.args[:1]), use.args[:1]), low=0)
    return replace(chunk, inside=each(chunk))


@rule("setproduct", arity=2)
def _setproduct(use: Use) -> Shape:
    args = use.args
    pair = Items([or_anything(arg.element) for arg in args])
    is_set = any(arg.kind == "set" for arg in args)
    marks = taints(marks_of(args)) if is_set else NO_MARKS
    shape = _built("set" if is_set else "list", each(Shape("list", inside=pair)), args, marks)
    shape.low, shape.high = 0, reduce(product, [arg.high for arg in args])
    if not is_set and any(arg.kind == "any" for arg in args):
        shape.kind = "any"
    return shape


@rule("flatten")
def _flatten(use: Use) -> Shape:
    return _flattened(use.args[0], 0)


def _flattened(shape: Shape, depth: int) -> Shape:
    spend(2)
    if depth and (shape.kind not in ("list", "set") or depth > MAX_FLATTEN_DEPTH):
        if shape.kind == "any":
            inside = each(either([shape, or_anything(shape.element)]))
            return Shape("list", inside=inside, sources=(shape,), loops=shape.loops)
        size = 0 if shape is NOTHING else 1
        return Shape("list", low=size, high=size, inside=each(shape))
    if isinstance(shape.inside, Items):
        items = [shape.item(at) for at in range(len(shape.inside.items))]
        parts = [_flattened(item, depth + 1) for item in items]
        flat = _built("list", _elements(parts), parts, shape.marks)
        if not items or any(item.kind not in ("list", "set", "any") for item in items):
            flat.sources, flat.growable = (shape, *flat.sources), shape.growable
        return flat
    inner = _flattened(shape.element, depth + 1)
    flat = _built("list", inner.inside, [shape, inner])
    flat.low, flat.high = 0, product(shape.high, inner.high)
    return flat


@rule("formatlist")
def _formatlist(use: Use) -> Shape:
    lists = [arg for arg in use.args if arg.kind in ("list", "set", "any")]
    text = Shape("string", sealed(marks_of(use.args)))
    shape = _built("list", each(text), lists, taints(text.marks, "sensitive"))
    if not lists:
        shape.low = shape.high = 1
    return shape


@rule("split", arity=2)
def _split(use: Use) -> Shape:
    text = use.args[1]
    is_found = any(via or at.node or at.kind != "literal" for at, via in text.routes())
    source = text if is_found else use.tracer.origin(use.node)
    inside = each(Shape("string", sources=(source,)))
    return Shape("list", sealed(marks_of(use.args)), inside=inside, sources=(source,))


@rule("list", arity=0)
def _legacy_list(use: Use) -> Shape:
    size, origin = len(use.args), use.tracer.origin(use.node)
    return Shape("list", NO_MARKS, size, size, Items(use.args), (origin,), growable=True)


@rule("map", arity=0)
def _legacy_map(use: Use) -> Shape:
    inside = each(either(use.args[1::2]), either(use.args[::2]))
    return Shape("map", inside=inside, sources=(use.tracer.origin(use.node),))


@rule("file")
def _file(use: Use) -> Shape:
    return files.content(use.tracer, use.node, use.args[0])


@rule("fileset", arity=2)
def _fileset(use: Use) -> Shape:
    origin = replace(use.tracer.origin(use.node), kind="outside", name="fileset()")
    return Shape("set", sealed(marks_of(use.args)), inside=each(STRING), sources=(origin,))


@rule("jsondecode", "yamldecode", "csvdecode")
def _decode(use: Use) -> Shape:
    return files.decode(use.tracer, use.node, use.args[0])
