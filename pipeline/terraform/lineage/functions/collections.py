"""Functions that build collections, and so pass on where their elements come from."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from pipeline.hcl.syntax import Call
from pipeline.terraform.lineage import files
from pipeline.terraform.lineage.access import or_anything, picks
from pipeline.terraform.lineage.arithmetic import product
from pipeline.terraform.lineage.budget import spend
from pipeline.terraform.lineage.copies import copied, written_items
from pipeline.terraform.lineage.functions.registry import TracedCall, rule
from pipeline.terraform.lineage.inputs import scalar
from pipeline.terraform.lineage.joins import Joined
from pipeline.terraform.lineage.marks import (
    IN_SET,
    NO_MARKS,
    FilteredBy,
    FromElement,
    Iteration,
    Length,
    Listed,
    Marks,
    Obstacle,
    Origin,
    Position,
    Taint,
    computed,
    lifted,
    needing_length,
    taints,
    unordered,
)
from pipeline.terraform.lineage.orders import REVERSED, cut_listings, sorted_marks, without_listings
from pipeline.terraform.lineage.shapes import (
    NOTHING,
    STRING,
    Contents,
    EitherContents,
    MergedContents,
    Shape,
    TupleItems,
    each,
    either,
    marks_of,
)

MAX_FLATTEN_DEPTH = 8


def _built(kind: str, contents: Contents, parts: Sequence[Shape], marks: Marks = NO_MARKS) -> Shape:
    """Return a collection of the elements of `parts`."""
    return Shape(
        kind,
        computed(marks.union(*[part.marks for part in parts])),
        max((part.low for part in parts), default=0),
        sum(float(part.high) for part in parts),
        contents,
        tuple(part for part in parts if not is_padding(part) or len(parts) == 1),
        frozenset().union(*[part.loops for part in parts]),
        any(part.growable and not is_padding(part) for part in parts),
        not_null=True,
    )


def is_padding(shape: Shape) -> bool:
    """Return whether this is the `[""]` that keeps `element` from failing on an empty list."""
    items = (
        shape.contents.items if isinstance(shape.contents, TupleItems) and not shape.trail else None
    )
    return items is not None and all(item.text == "" or item.high == 0 for item in items)


def _elements(parts: Sequence[Shape]) -> Contents:
    return each(either(part.element for part in parts))


def _compared(kind: str, parts: Sequence[Shape]) -> Shape:
    """Return a collection in which the elements' values decide which remain, or their order."""
    inner = taints(NO_MARKS.union(*[part.contents.marks for part in parts]))
    shape = _built(kind, _elements(parts), parts, lifted(inner, IN_SET) if kind == "set" else inner)
    if kind == "set":
        shape.marks = sorted_marks(shape.marks, *parts)
    shape.low = min(shape.low, 1)
    return shape


def _element_loops(marks: Marks) -> set[Iteration]:
    return {mark.loop for mark in marks if type(mark) is FromElement and mark.by is None}


@rule("index", arity=2)
def _index(traced: TracedCall) -> Shape:
    among, needle = traced.args[:2]
    # A list that belongs to one round of an outer loop does not shift as that loop's does.
    loops = _element_loops(needle.all_marks) - _element_loops(among.marks) or _element_loops(
        needle.all_marks
    )
    positions = [Position(loop, "index", among) for loop in loops]
    chosen = [m for m in computed(needle.all_marks) if type(m) is FromElement and m.by is not None]
    return Shape("number", taints(marks_of(traced.args)).union(positions, chosen))


@rule("range")
def _range(traced: TracedCall) -> Shape:
    args, loop = traced.args, Iteration()
    marks = marks_of(args)
    overs: list[Shape | None] = [mark.of for mark in marks if type(mark) is Length]
    numbers = Shape("number", frozenset(Position(loop, "number", o) for o in overs or [None]))
    start, limit = args[:2] if len(args) > 1 else (scalar(0), args[0])
    # It counts down if the limit is below the start.
    longest = max(limit.high - start.low, start.high - limit.low)
    return Shape(
        "list",
        frozenset(mark for mark in computed(marks) if type(mark) in (Taint, FromElement)),
        high=longest if len(args) < 3 else math.inf,
        contents=each(numbers),
        sources=(replace(traced.tracer.origin(traced.node), kind="range"),),
        loops=frozenset([loop]),
        growable=any(arg.growable for arg in args),
    )


@rule("cidrsubnets")
def _cidrsubnets(traced: TracedCall) -> Shape:
    # Numbered slots, as cidrsubnet(.., count.index) gives: there is no element to remove.
    origin = replace(traced.tracer.origin(traced.node), kind="range")
    return Shape("list", computed(marks_of(traced.args)), contents=each(STRING), sources=(origin,))


@rule("transpose")
def _transpose(traced: TracedCall) -> Shape:
    names = Shape("list", contents=each(STRING), sources=(traced.args[0],))
    return Shape(
        "map", taints(marks_of(traced.args)), contents=each(names), sources=(traced.args[0],)
    )


@rule("toset", "setunion")
def _toset(traced: TracedCall) -> Shape:
    return _compared("set", traced.args)


@rule("setsubtract", "setintersection")
def _subset(traced: TracedCall) -> Shape:
    return _kept("set", traced.args, traced.args[1:])


@rule("matchkeys")
def _thinned(traced: TracedCall) -> Shape:
    return _kept("list", traced.args, traced.args[2:])


@rule("distinct")
def _distinct(traced: TracedCall) -> Shape:
    return _tested(_thinned(traced), traced.args[0], traced.obstacle("distinct"))


@rule("compact")
def _compact(traced: TracedCall) -> Shape:
    return _tested(_strings(traced), traced.args[0], traced.obstacle("compact"))


def _tested(kept: Shape, given: Shape, obstacle: Obstacle) -> Shape:
    """Return what a function keeps of a list, blaming it for what only the elements hid."""
    inner = taints(given.contents.marks) - given.marks
    return kept.with_marks(kept.marks - inner | lifted(inner, obstacle))


def _kept(kind: str, args: Sequence[Shape], filters: Sequence[Shape]) -> Shape:
    """Return some of the first argument's elements."""
    marks = taints(marks_of(args)).union(map(FilteredBy, filters))
    return replace(_compared(kind, args[:1]).marked(marks), low=0)


def _strings(traced: TracedCall) -> Shape:
    shape = _thinned(traced)
    element = shape.contents.element
    if element.kind not in ("number", "bool"):
        return shape
    return replace(shape, contents=each(replace(element, kind="string", text=element.constant)))


@rule("sort")
def _sort(traced: TracedCall) -> Shape:
    shape, given = _strings(traced), traced.args[0]
    # One unknown element makes every element unknown, but leaves the length known.
    inner = taints(given.contents.marks, "after_apply", "deferred")
    return shape.with_marks(sorted_marks(shape.marks - inner | taints(given.marks), given))


@rule("tolist", "values")
def _listed(traced: TracedCall) -> Shape:
    return _built("list", _elements(traced.args), traced.args)


@rule("reverse")
def _reverse(traced: TracedCall) -> Shape:
    shape = _listed(traced)
    return shape.with_marks(shape.marks ^ {REVERSED})


@rule("concat")
def _concat(traced: TracedCall) -> Shape:
    parts = _with_extras(traced.args)
    shape = _built("list", _elements(parts), parts)
    shape.sources = Joined(shape.sources)
    # Which positions fall in a later list is not known.
    first = {mark for mark in traced.args[0].marks if type(mark) is Listed}
    shape = shape.with_marks(without_listings(shape.marks) | first)
    leading = {str(at): item for at, item in enumerate(written_items(traced.args[0]))}
    return copied(shape, leading.get) if leading else shape


def _with_extras(parts: list[Shape]) -> list[Shape]:
    """Return the arguments of a `concat`, noting the single elements around its one list.

    Only the last may come and go: an earlier one would shift the list.
    """
    extras = [
        part
        for part in parts
        if part.high == 1 and (part.low == 1 or part is parts[-1]) and _is_written_here(part)
    ]
    if len(extras) != len(parts) - 1:
        return parts
    return [
        replace(part, sources=tuple(replace(o, is_extra=True) for o, _ in part.routes()))
        if part in extras
        else part
        for part in parts
    ]


def _is_written_here(shape: Shape) -> bool:
    return all(origin.kind == "literal" and not via for origin, via in shape.routes())


@rule("keys")
def _keys(traced: TracedCall) -> Shape:
    keys = STRING.marked(replace(traced.args[0], kind="map").key.marks)
    return _built("list", each(keys), traced.args[:1])


@rule("tomap")
def _tomap(traced: TracedCall) -> Shape:
    return replace(traced.args[0], kind="map", exact=True)


@rule("merge")
def _merge(traced: TracedCall) -> Shape:
    maps = [arg if arg.kind != "any" else replace(arg, kind="map") for arg in traced.args]
    return _built("map", EitherContents(maps) if traced.expanded else MergedContents(maps), maps)


@rule("zipmap", arity=2)
def _zipmap(traced: TracedCall) -> Shape:
    keys, values = traced.args[:2]
    key = or_anything(keys.element)
    numbered = frozenset(m for m in key.marks if type(m) is Position and m.loop in keys.loops)
    value = or_anything(values.element).marked(picks(values, Shape("number", numbered)))
    shape = _built("map", each(value, key), [keys], taints(key.marks) | values.marks)
    shape.low = min(shape.low, 1)  # Keys may repeat.
    shape.marks = unordered(shape.marks)
    shape.loops |= values.loops
    if numbered:
        shape.sources += (values,)
    elif any(isinstance(source, Origin) and source.kind == "range" for source in values.sources):
        # Numbered slots are handed out in the order of the keys.
        loop = Iteration()
        shape.contents = each(value.marked([Position(loop, "index", keys)]), key)
        shape.loops |= {loop}
    match traced.node.args:
        case (Call("keys", (one,)), Call("values", (other,))):
            if traced.tracer.file.text(one) == traced.tracer.file.text(other):
                return copied(shape, traced.tracer.trace(one).attribute)
    names = [item.constant for item in written_items(keys)]
    fields = dict(zip(names, written_items(values), strict=False))
    return copied(shape, fields.get) if fields and None not in fields else shape


@rule("slice", arity=3)
def _slice(traced: TracedCall) -> Shape:
    source, start, end = traced.args[:3]
    marks = frozenset(picks(source, start) + picks(source, end))
    shape = _built("list", _elements([source]), [source], marks)
    if (width := end.high - max(start.low, 0)) < source.high:
        shape.high, shape.growable = max(width, 0), end.growable
    shape.low = 0
    if not marks:
        is_all = start.high == 0 and any(type(mark) is Length for mark in end.marks)
        shape.marks = shape.marks if is_all else cut_listings(shape.marks)
    else:
        shape.marks = without_listings(shape.marks)
    return shape


@rule("chunklist", arity=2)
def _chunklist(traced: TracedCall) -> Shape:
    chunk = replace(_built("list", _elements(traced.args[:1]), traced.args[:1]), low=0)
    return replace(chunk, contents=each(chunk))


@rule("setproduct", arity=2)
def _setproduct(traced: TracedCall) -> Shape:
    args = traced.args
    pair = TupleItems([or_anything(arg.element) for arg in args])
    is_set = any(arg.kind == "set" for arg in args)
    shape = _built("set" if is_set else "list", each(Shape("list", contents=pair)), args)
    # It needs the length of each argument, and then its own elements can be visited.
    shape.marks = needing_length(unordered(shape.marks)) | (
        lifted(marks_of(args), IN_SET) if is_set else NO_MARKS
    )
    shape.low, shape.high = 0, reduce(product, [arg.high for arg in args])
    if not is_set and any(arg.kind == "any" for arg in args):
        shape.kind = "any"
    return shape


@rule("flatten")
def _flatten(traced: TracedCall) -> Shape:
    return _flattened(traced.args[0], 0)


def _flattened(shape: Shape, depth: int) -> Shape:
    spend(2)
    if depth and (shape.kind not in ("list", "set") or depth > MAX_FLATTEN_DEPTH):
        if shape.kind == "any":
            contents = each(either([shape, or_anything(shape.element)]))
            return Shape("list", contents=contents, sources=(shape,), loops=shape.loops)
        size = 0 if shape is NOTHING else 1
        return Shape("list", low=size, high=size, contents=each(shape))
    if isinstance(shape.contents, TupleItems):
        items = [shape.item(at) for at in range(len(shape.contents.items))]
        parts = [_flattened(item, depth + 1) for item in items]
        flat = _built("list", _elements(parts), parts, shape.marks)
        if not items or any(map(_may_be_single, items)):
            flat.sources, flat.growable = (shape, *flat.sources), shape.growable
        return flat
    inner = _flattened(shape.element, depth + 1)
    flat = _built("list", _of_mixed_parts(shape, depth) or inner.contents, [shape, inner])
    flat.low, flat.high = 0, product(shape.high, inner.high)
    return flat


def _of_mixed_parts(joined: Shape, depth: int) -> Contents | None:
    """Return the flattened elements of a `concat` of nested lists with lists of objects."""
    if not isinstance(joined.sources, Joined):
        return None
    elements = [part.element for part in joined.sources if isinstance(part, Shape)]
    if {element.kind for element in elements} != {"list", "map"}:
        return None
    return _elements([_flattened(element, depth + 1) for element in elements])


def _may_be_single(item: Shape) -> bool:
    """Return whether an item of a flattened tuple is one value, or an entry that may be one."""
    return item.kind not in ("list", "set", "any") or any(
        isinstance(source, Origin) and source.kind == "outside" and source.steps
        for source in item.sources
    )


@rule("formatlist")
def _formatlist(traced: TracedCall) -> Shape:
    lists = [arg for arg in traced.args if arg.kind in ("list", "set", "any")]
    text = Shape("string", computed(unordered(marks_of(traced.args))))
    shape = _built("list", each(text), lists, taints(text.marks, "sensitive"))
    if not lists:
        shape.low = shape.high = 1
    return shape


@rule("split", arity=2)
def _split(traced: TracedCall) -> Shape:
    text = traced.args[1]
    is_found = any(via or at.node or at.kind != "literal" for at, via in text.routes())
    source = text if is_found else traced.tracer.origin(traced.node)
    contents = each(Shape("string", sources=(source,)))
    return Shape("list", computed(marks_of(traced.args)), contents=contents, sources=(source,))


@rule("list", arity=0)
def _legacy_list(traced: TracedCall) -> Shape:
    size, origin = len(traced.args), traced.tracer.origin(traced.node)
    return Shape("list", NO_MARKS, size, size, TupleItems(traced.args), (origin,), growable=True)


@rule("map", arity=0)
def _legacy_map(traced: TracedCall) -> Shape:
    contents = each(either(traced.args[1::2]), either(traced.args[::2]))
    return Shape("map", contents=contents, sources=(traced.tracer.origin(traced.node),))


@rule("file")
def _file(traced: TracedCall) -> Shape:
    return files.content(traced.tracer, traced.node, traced.args[0])


@rule("fileset", arity=2)
def _fileset(traced: TracedCall) -> Shape:
    origin = replace(traced.tracer.origin(traced.node), kind="outside", name="fileset()")
    return Shape("set", computed(marks_of(traced.args)), contents=each(STRING), sources=(origin,))


@rule("jsondecode", "yamldecode", "csvdecode")
def _decode(traced: TracedCall) -> Shape:
    return files.decode(traced.tracer, traced.node, traced.args[0])
