"""Reads of `id` and of fixed indexes, noted where they happen while expressions are traced."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.lineage.marks import FromElement, IdOf, Position
from pipeline.terraform.lineage.shapes import Shape


@dataclass(frozen=True, slots=True)
class BlockRead:
    """A place where `reader` reads the `id` of `target` or, given an `index`, that instance."""

    module: Module
    reader: Declaration
    offset: int
    target_module: Module
    target: Declaration
    index: int | None = None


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
            if not key.marks and (index := key.index) is not None:
                for place in _blocks_behind(container):
                    self.found[BlockRead(module, reader, node.end, *place, index)] = None
            elif any(type(mark) is Position for mark in key.marks):
                self._note_picks(reader, result)
        return result.with_marks(result.marks.difference(ids)) if ids else result

    def _note_picks(self, reader: Declaration, result: Shape) -> None:
        for mark in result.marks:
            if type(mark) is not FromElement or not mark.by or mark.by.how == "label":
                continue
            if mark.loop.owner not in (None, reader):
                self.picks_for_call[mark.loop.owner][mark] = reader


def _blocks_behind(container: Shape) -> Iterator[tuple[Module, Declaration]]:
    """Yield the blocks whose instances this collection lists.

    Not through a variable: a module cannot help what its callers pass.
    """
    # A list split out of one element is not the list of instances that it came from.
    is_part = any(type(mark) is FromElement and mark.by for mark in container.marks)
    for origin, via in () if is_part else container.routes():
        if origin.module and origin.declaration and not any(n.startswith("var.") for n in via):
            yield origin.module, origin.declaration
