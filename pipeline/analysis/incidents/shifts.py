"""A commit's edits to the collection of a positional block, and the elements that they moved."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set
from itertools import product
from typing import NamedTuple

from pipeline.analysis.identity.elements import (
    CollectionElements,
    collections_of,
    identity,
    survivors,
)
from pipeline.analysis.incidents.remote_calls import Route
from pipeline.analysis.incidents.scenarios import PriorBlock, Scenarios, successor
from pipeline.terraform.configs.addresses import EVERY, InstanceKey
from pipeline.terraform.evaluation.blocks import ExpandedBlock
from pipeline.terraform.plan.changes import BlockName

_DIGITS = re.compile(r"\d+")


class CollectionEdit(NamedTuple):
    """An edit to a block's collection, in one instance of its module.

    `moved` maps old positions to new. Unless `is_certain`, the instances may not exist.
    `route` leads to the block from a call to a remote module, if it is inside one.
    """

    prior_block: PriorBlock
    collection: str | None
    moved: dict[InstanceKey, InstanceKey]
    is_certain: bool
    route: Route = ()


def edits_of(
    name: BlockName, origins: Set[str], scenarios: Scenarios, routes: Sequence[Route] = ((),)
) -> list[CollectionEdit]:
    """Return an edit for each environment and module instance where the elements differ.

    With `routes`, the block is a module call, and the edits are those of these blocks inside it.
    """

    def edits(origins: Set[str], flags_on: bool) -> list[CollectionEdit]:
        outer = scenarios.prior_blocks(name, origins, flags_on)
        return [
            edit._replace(route=route)
            for each, route in product(outer, routes)
            for block in each.within(route)
            if (edit := _edit_at(block, flags_on))
        ]

    found = edits(origins, flags_on=False)
    # Feature flags are assumed on only within one module call of the edit: further is a guess.
    if not found and (near := scenarios.beside(name.folder, origins)):
        found = edits(near, flags_on=True)
    return found


def _edit_at(prior_block: PriorBlock, is_assumed: bool) -> CollectionEdit | None:
    before = _known_columns(prior_block.block)
    block = successor(prior_block, prior_block.block.declaration.address) if before else None
    if block is None or bool(block.declaration.count) != bool(prior_block.block.declaration.count):
        return None
    pairs = list(_paired(before, _known_columns(block)))
    edited = [(old, new) for old, new in pairs if _identities(old) != _identities(new)]
    if not edited:
        return None
    is_driver_kept = any(old.drives for old, _ in pairs) and not any(o.drives for o, _ in edited)
    found = [(new.name, _moved(prior_block, old, new, is_driver_kept)) for old, new in edited]
    collection, moved = max(found, key=lambda each: len(each[1]))
    is_known = all(step.key is not EVERY for step in block.address)
    is_known = is_known and not (block.expansion.unknown or prior_block.block.expansion.unknown)
    return CollectionEdit(prior_block, collection, moved, is_known and not is_assumed)


def _known_columns(block: ExpandedBlock) -> list[CollectionElements]:
    return [
        column for column in collections_of(block) if column.elements or not block.expansion.unknown
    ]


def _paired(
    before: list[CollectionElements], after: list[CollectionElements]
) -> Iterator[tuple[CollectionElements, CollectionElements]]:
    """Yield each collection before the commit with its counterpart after it.

    They are matched by name. One that was renamed or replaced takes the next unmatched one.
    """
    left = list(after)
    unpaired = []
    for old in before:
        if twin := next((new for new in left if new.name == old.name), None):
            left.remove(twin)
            yield old, twin
        else:
            unpaired.append(old)
    pairs = zip(unpaired, left, strict=False)
    yield from ((old, new) for old, new in pairs if old.numbers == new.numbers)


def _identities(column: CollectionElements) -> dict[InstanceKey, object]:
    return {key: identity(value) for key, value in column.elements.items()}


def _moved(
    prior_block: PriorBlock, old: CollectionElements, new: CollectionElements, is_driver_kept: bool
) -> dict[InstanceKey, InstanceKey]:
    found = survivors(old.elements, new.elements)
    # Beside unchanged names, sizes that go from [s, m] to [m, l] are two edits and no move.
    if is_driver_kept and len(found) < len(new.elements):
        return {}
    return {
        was: now
        for was, now in found.items()
        if was != now
        and _DIGITS.sub("", str(was)) == _DIGITS.sub("", str(now))
        and (old.numbers or not _is_carried(prior_block, was, now))
    }


def _is_carried(prior_block: PriorBlock, was: InstanceKey, now: InstanceKey) -> bool:
    """Return whether `moved` blocks take the instance along with its element."""
    if was not in prior_block.block.expansion.elements:
        return False
    return prior_block.scenario.destination(prior_block.block.instance(was))[-1].key == now
