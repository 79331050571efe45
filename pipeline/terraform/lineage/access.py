"""Iterating over a shape and indexing into it: where a position becomes a choice of element."""

from __future__ import annotations

from dataclasses import replace

from pipeline.terraform.lineage.budget import spend
from pipeline.terraform.lineage.marks import (
    FromElement,
    Iteration,
    Length,
    LookedUp,
    Mark,
    Marks,
    Origin,
    Position,
    Taint,
    Wrapped,
    computed,
    taints,
)
from pipeline.terraform.lineage.orders import is_written_positions
from pipeline.terraform.lineage.shapes import ANYTHING, NOTHING, Shape, filtered


def iteration(collection: Shape, loop: Iteration) -> tuple[Shape, Shape]:
    """Return the key and the value that one iteration of `loop` sees."""
    own = FromElement(loop, collection)
    value = or_anything(collection.element).marked([own])
    if collection.kind == "set":
        return value, value
    if collection.kind == "list":
        return Shape("number", frozenset([Position(loop, "index", collection)])), value
    key = or_anything(collection.key).marked(computed(frozenset([own])))
    if collection.kind == "any":
        key = Shape("any", key.marks | {Position(loop, "maybe", collection)})
    return key, value


def or_anything(shape: Shape | None) -> Shape:
    """Return the shape or, if it is absent, any value: the next edit may add it."""
    return ANYTHING if shape is None or shape is NOTHING else shape


def select(collection: Shape, key: Shape, *, wraps: bool = False) -> Shape:
    """Return `collection[key]` or, with `wraps`, `element(collection, key)`."""
    by_number = wraps or collection.kind in ("list", "set")
    by_number = by_number or (collection.kind == "any" and key.kind == "number")
    if (constant := key.constant) is None:
        found: Shape | None = collection.element
    elif by_number and (index := key.index) is not None:
        found = collection.item(index)
    else:
        found = collection.attribute(constant)
    if found and constant is not None:
        found = _one_instance(collection, found)
    marks = picks(collection, key, wraps=wraps) if by_number else _looked_up(collection, key)
    return or_anything(found).marked(marks)


def _one_instance(collection: Shape, element: Shape) -> Shape:
    """Return an element that a constant selects, which needs no other instance of its block."""
    origins = [source for source in collection.sources if isinstance(source, Origin)]
    if taints(element.marks, "after_apply"):
        origins = [route.origin for route in collection.routes()]
    blocks = {origin.declaration for origin in origins if origin.kind == "block"}

    def narrowed(marks: Marks) -> Marks:
        return frozenset(
            replace(m, of_one=True) if type(m) is Taint and m.declaration in blocks else m
            for m in marks
        )

    return filtered(element, narrowed) if blocks else element


def picks(collection: Shape, index: Shape, *, wraps: bool = False) -> list[Mark]:
    """Return the marks that using `index` as a position leaves on what it selects."""
    wraps = wraps or Wrapped() in index.marks
    marks = [
        FromElement(mark.loop, collection, mark, wraps) if type(mark) is Position else mark
        for mark in computed(index.marks)
        if type(mark) not in (Length, Wrapped)
    ]
    # Numbers that are written out are positions just as those of `range` are.
    marks += [
        FromElement(mark.loop, collection, Position(mark.loop, "number"), wraps)
        for mark in index.marks
        if type(mark) is FromElement and not mark.by and is_written_positions(mark.source)
    ]
    if any(type(mark) is Position for mark in index.marks):
        # `count.index` picked this position from a list of them, and so picks here too.
        marks += [
            FromElement(mark.loop, collection, mark.by, wraps)
            for mark in index.marks
            if type(mark) is FromElement and mark.by and mark.by.how == "number" and mark.loop.owner
        ]
    return marks


def _looked_up(collection: Shape, key: Shape) -> list[Mark]:
    """Return the marks that looking `key` up in a map leaves on what it selects."""
    marks: list[Mark] = []
    for mark in computed(key.marks):
        if type(mark) is Position:
            if mark.how == "maybe":
                continue
            # A map keyed by position is a list in disguise.
            marks += [
                FromElement(mark.loop, inner.over, mark, computed=True)
                for inner in collection.key.marks
                if type(inner) is Position and inner.how == "index" and inner.over
            ]
            if _is_spent(mark, collection):
                continue
            if mark.how == "number" and mark.loop.owner:
                marks.append(
                    FromElement(mark.loop, collection, replace(mark, how="label"), computed=True)
                )
        elif type(mark) is FromElement and mark.by is None:
            spend(len(collection.loops))
            marks += [LookedUp(inner, mark.loop) for inner in collection.loops]
        marks.append(mark)
    return marks


def _is_spent(position: Position, collection: Shape) -> bool:
    """Return whether it only finds its own element's entry, in a map built over the same list."""
    keys = [mark for mark in collection.key.marks if type(mark) is Position]
    return (
        position.how == "index"
        and bool(keys)
        and all(each.how == "index" and each.over is position.over for each in keys)
        and {each.loop for each in keys}.isdisjoint(
            mark.loop for mark in collection.element.all_marks if type(mark) is Position
        )
    )
