"""Collections that are built from others, where a part can still be told from its neighbours."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from pipeline.terraform.lineage.marks import taints
from pipeline.terraform.lineage.shapes import FilteredContents, Shape, TupleItems


class _Copied(FilteredContents):
    def __init__(self, built: Shape, original: Callable[[str], Shape | None]) -> None:
        super().__init__(built.contents, lambda marks: marks)
        self._original = original

    def field(self, name: str) -> Shape | None:
        return self._narrowed(name, self._inner.field(name))

    def item(self, index: int) -> Shape:
        return self._narrowed(str(index), self._inner.item(index)) or self.element

    def _narrowed(self, key: str, any_part: Shape | None) -> Shape | None:
        part = self._original(key)
        if part is None or any_part is None or not taints(any_part.all_marks):
            return any_part
        return part.marked(any_part.marks - taints(any_part.marks))


def copied(built: Shape, original: Callable[[str], Shape | None]) -> Shape:
    """Return the collection, in which a part that `original` finds has only its own taints."""
    return replace(built, contents=_Copied(built, original))


def written_items(shape: Shape) -> list[Shape]:
    """Return the elements of a tuple that is written out, or none."""
    contents = shape.contents
    is_written = isinstance(contents, TupleItems) and shape.low == shape.high
    return [shape.item(at) for at in range(int(shape.high))] if is_written else []
