"""When keys hold each loop's position: always, or only for elements without a name of their own."""

from __future__ import annotations

from typing import NamedTuple

from pipeline.terraform.lineage.fallbacks import position_in
from pipeline.terraform.lineage.marks import FromElement, Iteration, Origin, Position
from pipeline.terraform.lineage.repetitions import Repetition, share_origin
from pipeline.terraform.lineage.shapes import Shape


class KeyPosition(NamedTuple):
    """How one loop's position gets into the keys.

    One that `is_fallback` does so only where something is not set, such as the `fields` of the
    loop's element, and never where the `sufficient` ones are. It `needs_null` if a type requires
    one of those. It `is_outranked` if another loop's position gets in more readily, and `is_nested`
    if its list is known only as a part of the collection around it.
    """

    is_fallback: bool
    fields: tuple[str, ...]
    sufficient: tuple[str, ...]
    needs_null: bool
    is_outranked: bool
    is_nested: bool


def key_positions(repetition: Repetition) -> dict[Iteration | None, KeyPosition]:
    """Return the loops over lists whose positions the keys hold."""
    loops = {each.loop for each in repetition.dependences if each.role == "key"}
    marks = map(position_in, repetition.key_marks) if loops else ()
    held = [each for each in marks if each and each.loop in loops]
    rivals = [each for each in held if each.how == "index"]
    found: dict[Iteration | None, KeyPosition] = {}
    lists = {each.loop: _origins(each.over) for each in held}
    for loop, origins in lists.items():
        # One list is often looped over again and again, to fill in more fields.
        own = [each for each in held if lists[each.loop] == origins]
        ways = [each for each in own if not any(_is_readier(other, each) for other in own)]
        fields = [_fields(each) for each in ways]
        named = fields if all(fields) else []
        found[loop] = KeyPosition(
            all(each.unless for each in ways),
            tuple(sorted({field for each in named for field in each})),
            tuple(sorted({min(each, key=lambda field: (len(field), field)) for each in named})),
            all(each.needs_null for each in ways),
            all(any(_is_readier(other, each) for other in rivals) for each in ways),
            all(map(_is_nested, ways)),
        )
    return found


def preferred_field(repetition: Repetition) -> str | None:
    """Return a field that keys hold in place of a position, unless some position is always held."""
    found = key_positions(repetition)
    loops = {each.loop for each in repetition.dependences if each.role == "key"}
    if not all(loop in found and found[loop].is_fallback for loop in loops):
        return None
    readiest = (each for each in found.values() if not each.is_outranked)
    return min((field for each in readiest for field in each.sufficient), default=None)


def _origins(collection: Shape | None) -> set[Origin]:
    return {route.origin for route in collection.routes()} if collection else set()


def _is_readier(one: Position, other: Position) -> bool:
    if one.needs_null != other.needs_null:
        return other.needs_null
    return one.unless < other.unless


def _fields(position: Position) -> tuple[str, ...]:
    """Return the fields that displace it, by the names that they have where the list is written."""
    given = [mark for mark in position.unless if not mark.computed]
    written = {
        mark.path
        for mark in given
        if position.over and not mark.source.loops and share_origin(mark.source, position.over)
    }
    paths = written or {mark.path for mark in given if mark.loop is position.loop}
    # An outer loop reads a field of an inner list's element by a longer path.
    inner = paths | {mark.path for mark in given if not mark.source.loops}
    own = (path for path in paths if not any(path[at:] in inner for at in range(1, len(path))))
    return tuple(sorted(map(".".join, own)))


def _is_nested(position: Position) -> bool:
    if position.over is None or position.over.loops or not (origins := _origins(position.over)):
        return False
    return any(
        origins <= _origins(mark.source)
        for mark in position.over.marks
        if type(mark) is FromElement and mark.path and not mark.by
    )
