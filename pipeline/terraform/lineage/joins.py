"""Which parts of a `concat` come before others, and so take its first positions."""

from __future__ import annotations

from collections.abc import Sequence

from pipeline.hcl.syntax import Call, Conditional, Literal, ungroup
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.references import outline
from pipeline.terraform.lineage.budget import spend
from pipeline.terraform.lineage.marks import Length, Origin
from pipeline.terraform.lineage.orders import rearrangements, written_length
from pipeline.terraform.lineage.shapes import Shape


class Joined(tuple[Origin | Shape, ...]):
    """The sources of a list whose elements are those of each, one after another."""

    __slots__ = ()


def parts_before(shape: Shape) -> dict[Origin, tuple[Shape, ...]]:
    """Return, for each origin of a list, the lists that a `concat` puts before its elements."""
    found: dict[Origin, tuple[Shape, ...]] = {}
    seen: set[Shape] = set()
    pending: list[tuple[Origin | Shape, tuple[Shape, ...]]] = [(shape, ())]
    for source, before in pending:
        if isinstance(source, Origin):
            found.setdefault(source, before)
        elif source not in seen and not rearrangements(source):
            seen.add(source)
            for part in source.sources:
                pending.append((part, before))
                if isinstance(source.sources, Joined) and isinstance(part, Shape):
                    before += (part,)
    spend(len(pending))
    return found


def filled_positions(parts: Sequence[Shape], later: Declaration) -> float:
    """Return how many positions the parts take, as written, while `later` has instances."""
    return sum(max(part.low, _written_instances(part, later)) for part in parts)


def _written_instances(part: Shape, later: Declaration) -> int:
    """Return the length of the list that counts its block, unless that has a switch of its own."""
    match part.routes():
        case [(Origin(declaration=Declaration() as block, repeated_by=Shape() as size), _)] if (
            block.count and _switch(block) in (None, _switch(later))
        ):
            lists = [mark.of for mark in size.marks if type(mark) is Length]
            lengths = (written_length(r.origin) for each in lists for r in each.routes())
            return min(filter(None, lengths), default=0)
    return 0


def _switch(block: Declaration) -> object:
    """Return the count's condition, and its constant branch. None if it is only a length."""
    match count := ungroup(block.count.expr) if block.count else None:
        case Conditional(condition, then, otherwise):
            return outline(condition), isinstance(then, Literal), isinstance(otherwise, Literal)
        case Call("length", _, _):
            return None
    return count
