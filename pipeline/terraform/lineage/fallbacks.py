"""Positions that a value holds only where a field is not set, as in `try(user.name, i)`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pipeline.terraform.lineage.marks import FromElement, Mark, Position
from pipeline.terraform.lineage.shapes import COLLECTIONS, Shape


def in_turn(options: Sequence[Shape], *, skips_null: bool = False) -> list[Shape]:
    """Return the options, each as it is when only used for want of those before it."""
    return [
        instead_of(option, options[:at], skips_null=skips_null) for at, option in enumerate(options)
    ]


def by_test(test: Shape, then: Shape, otherwise: Shape) -> list[Shape]:
    """Return the branches of a conditional, of which one may be the field that it tests."""
    tested = {(mark.loop, mark.path) for mark in _fields([test])}

    def beside(branch: Shape, other: Shape) -> Shape:
        if not any(not m.computed and (m.loop, m.path) in tested for m in _fields([other])):
            return branch
        return instead_of(branch, [other], skips_null=True)

    return [beside(then, otherwise), beside(otherwise, then)] if tested else [then, otherwise]


def instead_of(value: Shape, preferred: Sequence[Shape], *, skips_null: bool = False) -> Shape:
    """Return the value, with its positions marked as standing in for the `preferred` ones."""
    if value.kind in COLLECTIONS or not any(map(position_in, value.marks)):
        return value
    if not (fields := _fields(preferred)):
        return value
    needs_null = skips_null and any(map(_is_required, preferred))

    def guarded(mark: Mark) -> Mark:
        if (old := position_in(mark)) is None:
            return mark
        new = replace(old, unless=old.unless | fields, needs_null=old.needs_null or needs_null)
        return replace(mark, by=new) if type(mark) is FromElement else new

    return value.with_marks(frozenset(map(guarded, value.marks)))


def position_in(mark: Mark) -> Position | None:
    """Return the index of a `for` that the mark is, or that selected it."""
    found = mark.by if type(mark) is FromElement else mark
    return found if type(found) is Position and found.how in ("index", "maybe") else None


def _fields(values: Iterable[Shape]) -> frozenset[FromElement]:
    marks = (mark for value in values for mark in value.marks)
    return frozenset(m for m in marks if type(m) is FromElement and m.path and not m.by)


def _is_required(value: Shape) -> bool:
    """Return whether it is an attribute that a variable's type requires, as it was given."""
    inputs = [route.origin for route in value.routes() if route.origin.kind == "input"]
    is_given = any(not mark.computed for mark in _fields([value]))
    return is_given and bool(inputs) and all(origin.is_required for origin in inputs)
