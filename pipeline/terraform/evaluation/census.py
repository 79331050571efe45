"""Counts a block's instances over all instances of its module, without making any.

A `count` inside a repeated module multiplies. Knowing the total first spares evaluating and
planning the tens of thousands that would come before the limit.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from math import prod
from typing import TYPE_CHECKING

from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.evaluation.cells import Cell, Cells
from pipeline.terraform.evaluation.expansion import expand
from pipeline.terraform.evaluation.meter import MAX_INSTANCES_PER_BLOCK
from pipeline.terraform.values.model import EvalError

if TYPE_CHECKING:
    from pipeline.terraform.evaluation.blocks import ExpandedBlock
    from pipeline.terraform.evaluation.modules import ModuleInstance


class _Counted(Exception):
    """Stops an expansion once its size is known."""

    def __init__(self, number: int) -> None:
        self.number = number


class Census:
    """Which blocks of one evaluation have too many instances in all."""

    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        self._verdicts: dict[tuple[Declaration, ...], Cell[bool]] = {}

    def has_too_many(self, block: ExpandedBlock, number: int) -> bool:
        """Return whether the block does, given that it has `number` in this module instance.

        It is counted only if as many in each of the others would pass the limit.
        """
        if number < 2 or block.parent.call is None:
            return False
        calls = [each.block for each in block.parent.call.ancestry()]
        if number * prod(len(call.expansion.elements) for call in calls) <= MAX_INSTANCES_PER_BLOCK:
            return False
        path = tuple(each.declaration for each in (*calls, block))
        if path not in self._verdicts:
            count = partial(_passes_limit, block.evaluation.root, path)
            self._verdicts[path] = Cell(block.declaration, count, lambda _: False)
        return self._cells.peek(self._verdicts[path])


def _passes_limit(root: ModuleInstance, path: Sequence[Declaration]) -> bool:
    total = 0
    for module in _instances_along(root, path[:-1]):
        number = _size(path[-1], module)
        # One that is too large by itself is refused by itself, and adds nothing.
        total += number if number <= MAX_INSTANCES_PER_BLOCK else 0
        if total > MAX_INSTANCES_PER_BLOCK:
            return True
    return False


def _instances_along(
    module: ModuleInstance, calls: Sequence[Declaration]
) -> Iterator[ModuleInstance]:
    if not calls:
        yield module
        return
    for instance in module.block_for(calls[0]).instances():
        if instance.child:
            yield from _instances_along(instance.child, calls[1:])


def _size(declaration: Declaration, module: ModuleInstance) -> int:
    def stop(number: int) -> None:
        raise _Counted(number)

    try:
        expand(declaration, module.scope, stop)
    except _Counted as counted:
        return counted.number
    except EvalError:
        pass
    return 0
