"""Finds nested blocks that trade places in a list, which the provider compares by position."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from pipeline.terraform.configs.model import Body
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.plan.changes import Action, Difference, Shift
from pipeline.terraform.plan.comparison import loosened
from pipeline.terraform.providers import quirks
from pipeline.terraform.values.model import Seq, Value
from pipeline.terraform.values.name_fields import by_name, field_of
from pipeline.terraform.values.unknowns import is_sensitive, mark, peel, symbol_of


def reordered_blocks(prior: Instance, instance: Instance, difference: Difference) -> Shift | None:
    """Return two blocks that trade places, if the difference lies in a list that is reordered.

    Blocks that are written out in another order, with only an update for it, are taken as meant.
    """
    names: list[str] = []
    member = instance.member(difference.name)
    old, new = prior.argument(difference.name), instance.argument(difference.name)
    for at, step in enumerate(difference.path):
        if isinstance(step, int):
            old, new = _block_at(old, step), _block_at(new, step)
            continue
        if at:
            member = member.members.get(step) if member else None
            old, new = field_of(old, step), field_of(new, step)
        names.append(step)
        if member is None or member.nesting != "list" or step in quirks.ORDERED_BLOCKS:
            continue
        is_meant = difference.effect is Action.UPDATE and not any(
            _dynamic(instance.declaration.body, names)
        )
        if not is_meant and (shift := _swap(_blocks(old), _blocks(new))):
            return shift
    return None


def _blocks(value: Value) -> Sequence[Value]:
    bare = peel(value)
    items = bare.items if isinstance(bare, Seq) else ()
    return items if bare is value else [mark(item) for item in items]


def _block_at(value: Value, position: int) -> Value:
    blocks = _blocks(value)
    return blocks[position] if position < len(blocks) else None


def _dynamic(body: Body, names: Sequence[str]) -> Iterator[bool]:
    """Yield whether each block at a path of names is dynamic."""
    for block in body.blocks:
        if block.type == names[0]:
            yield from _dynamic(block.body, names[1:]) if names[1:] else [bool(block.for_each)]


def _swap(before: Sequence[Value], after: Sequence[Value]) -> Shift | None:
    """Return the first place at which the blocks that stay are in another order."""
    old, new = _by_identity(before), _by_identity(after)
    kept_before = [identity for identity in old if identity in new]
    kept_after = [identity for identity in new if identity in old]
    for one, other in zip(kept_before, kept_after, strict=True):
        if one != other:
            shift = Shift(old[one], new[other])
            return Shift(*map(mark, shift)) if any(map(is_sensitive, shift)) else shift
    return None


def _by_identity(blocks: Sequence[Value]) -> dict[Hashable, Value]:
    named = {symbol_of(loosened(by_name(block))): block for block in blocks}
    is_distinct = len(named) == len(blocks)
    return named if is_distinct else {symbol_of(loosened(block)): block for block in blocks}
