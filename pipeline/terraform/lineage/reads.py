"""Reads of `id` and of fixed indexes, noted where they happen while expressions are traced."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.lineage.budget import spend
from pipeline.terraform.lineage.joins import filled_positions, parts_before
from pipeline.terraform.lineage.marks import FromElement, IdOf, OneOrMany, Origin, Position, Steady
from pipeline.terraform.lineage.orders import has_several, is_filtered
from pipeline.terraform.lineage.shapes import Shape

_ATTRIBUTE = re.compile(r"\.([\w-]+)")


@dataclass(frozen=True, slots=True)
class BlockRead:
    """A place where `reader` reads the `id` of `target` or, given an `index`, that instance.

    The index is a position or, as a string, a key that holds one. It `is_listed` if it is a
    position in a list of instances that have other keys. It `is_offset` if a `concat` puts other
    elements before them, so that it need not be the instance's own index.
    """

    module: Module
    reader: Declaration
    offset: int
    target_module: Module
    target: Declaration
    index: int | str | None = None
    is_listed: bool = False
    is_offset: bool = False

    @property
    def attribute(self) -> str | None:
        """The attribute that is read next, if one is written there."""
        following = _ATTRIBUTE.match(self.reader.file.code, self.offset)
        return following[1] if following else None


class BlockReads:
    """The reads of ids and fixed indexes seen so far."""

    def __init__(self) -> None:
        self.found: dict[BlockRead, None] = {}
        self.picks_for_call: dict[Declaration | None, dict[FromElement, Declaration]] = defaultdict(
            dict
        )
        """Elements that a child module selects with the index its call hands it, and where."""

    def observe(
        self,
        module: Module | None,
        reader: Declaration,
        container: Shape,
        key: Shape,
        result: Shape,
        node: Expr,
    ) -> Shape:
        """Note a read, and return its result.

        Without a `module` it was seen before, and is not noted.
        """
        ids = [mark for mark in result.marks if type(mark) is IdOf] if key.text == "id" else []
        if module is not None:
            for mark in ids:
                self.found[BlockRead(module, reader, node.end, mark.module, mark.declaration)] = (
                    None
                )
            if (index := _fixed_position(container, key)) is not None:
                for home, block, *how in _blocks_behind(container, index, module):
                    if block not in _steady_blocks(reader, node, result):
                        read = BlockRead(module, reader, node.end, home, block, index, *how)
                        self.found[read] = None
            elif any(type(mark) is Position for mark in key.marks):
                self._note_picks(reader, result)
        return result.with_marks(result.marks.difference(ids)) if ids else result

    def _note_picks(self, reader: Declaration, result: Shape) -> None:
        for mark in result.marks:
            if type(mark) is not FromElement or not mark.by or mark.by.how == "label":
                continue
            if mark.loop.owner not in (None, reader):
                self.picks_for_call[mark.loop.owner][mark] = reader


def _fixed_position(container: Shape, key: Shape) -> int | str | None:
    """Return a constant index, or a constant key of a map whose keys hold positions."""
    if key.marks or key.text == "id":
        return None
    if key.constant and container.kind == "map" and container.loops and _is_numbered(container):
        return key.constant
    return key.index


def _blocks_behind(
    container: Shape, index: int | str, reading: Module
) -> Iterator[tuple[Module, Declaration, bool, bool]]:
    """Yield the blocks whose instances the index may reach, with `is_listed` and `is_offset`.

    Not through a variable: a module cannot help what its callers pass.
    """
    # A list split out of one element is not the list of instances that it came from.
    is_part = any(type(mark) is FromElement and mark.by for mark in container.marks)
    # The first element that passes a test is chosen by that test.
    routes = [] if is_part or is_filtered(container) else container.routes()
    listed = _listed_blocks(container) if sum(o.kind == "block" for o, _ in routes) > 1 else None
    for origin, via in (each for each in routes if listed is None or each.origin in listed):
        module, block, size = origin.module, origin.declaration, origin.repeated_by
        if not (module and block and size) or any(name.startswith("var.") for name in via):
            continue
        before = parts_before(container).get(origin, ())
        if isinstance(index, int) and index < filled_positions(before, block):
            continue
        # Where a switch makes one instance of many, `[0]` is the way to read that one.
        is_switched = index == 0 and OneOrMany() in size.marks
        if not is_switched and has_several(size, None if module is reading else reading):
            is_keyed = block.for_each is not None and not _is_numbered(size)
            yield module, block, is_keyed and container.kind == "list", bool(before)


def _listed_blocks(container: Shape) -> set[Origin]:
    """Return the blocks whose instances it holds, without those that only give them their keys."""
    found, seen = set(), {container}
    for shape in (pending := [container]):
        own = {each for each in shape.sources if isinstance(each, Origin) and each.kind == "block"}
        more = set() if own else {each for each in shape.sources if isinstance(each, Shape)} - seen
        found |= own
        seen |= more
        pending += more
    spend(len(pending))
    return found


def _is_numbered(collection: Shape) -> bool:
    contents = collection.contents
    keys = contents.element if collection.kind == "set" else contents.key
    return any(type(mark) is Position and mark.how != "maybe" for mark in keys.marks)


def _steady_blocks(reader: Declaration, node: Expr, result: Shape) -> set[Declaration]:
    """Return the blocks of which only an argument is read that no shift changes."""
    following = _ATTRIBUTE.match(reader.file.code, node.end)
    read = (following and result.attribute(following[1])) or result
    return {mark.declaration for mark in read.marks if type(mark) is Steady}
