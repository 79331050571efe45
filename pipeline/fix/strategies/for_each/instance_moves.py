"""The move that takes each instance of a loop to its natural key."""

from __future__ import annotations

from collections.abc import Iterable

from pipeline.fix.moves import Move, host_of
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.strategies.for_each.elements import InstanceElements, unusable
from pipeline.fix.strategies.for_each.keys import NaturalKey, is_unique
from pipeline.fix.strategies.for_each.loop import Loop, deciding
from pipeline.terraform.configs.addresses import EVERY, Step


def moves_of(
    loop: Loop, key: NaturalKey, listings: Iterable[InstanceElements], at_root: bool
) -> list[Move]:
    """Return the move of each instance to its new key. Raises Declined."""
    moves = []
    for listing in listings:
        use = listing.use
        if not is_unique(key, listing):
            lacking = [each for each in listing.elements.values() if key.of(each) is None]
            raise unusable(use, "A key", lacking[0] if lacking else None)
        exprs = deciding(use.module.module, loop, key.paths)
        host, anchor = host_of(use, loop.declaration, exprs, at_root)
        depth = len(host.address)
        for call in [each.call for each in use.module.ancestry()][
            : len(use.module.address) - depth
        ]:
            if call and call.key is EVERY:
                what = f"Which instances {call.declaration.address} has"
                unknown = call.block.expansion.unknown
                raise unusable(use, what, unknown, FixReason.UNKNOWN_MODULE_INSTANCES)
        for old, element in listing.elements.items():
            source = (*use.module.address, Step(loop.declaration.address, old))
            if (new := str(key.of(element))) != new.strip():
                raise Declined(
                    FixReason.NO_KEY,
                    "An element has a space around it, as after a split, which may come and go"
                    " with its place in the list",
                    "Trim the elements where the list is made, and run the fix again",
                )
            moves.append(Move(use.environment, source, new, host.module, depth, anchor))
    return moves
