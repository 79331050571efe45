"""An order in which moves can be made one by one, each to an address that is free by then."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from pipeline.analysis.moves.matching import AddressPair
from pipeline.terraform.configs.addresses import Address, Step, sort_key

_ASIDE = "tfaudit_aside"


def in_order(moves: Iterable[AddressPair]) -> list[AddressPair]:
    """Return the moves in order. One in each cycle is split in two, by way of a spare address."""
    waiting = dict(sorted(moves, key=lambda move: sort_key(move[0])))
    within: dict[Address, list[Address]] = defaultdict(list)
    for source in waiting:
        for end in range(len(source)):
            within[source[: end + 1]].append(source)
    ordered: list[AddressPair] = []
    aside: dict[Address, Address] = {}

    def blocker(source: Address) -> Address | None:
        target = waiting[source]
        around = (target[: end + 1] for end in range(len(target)))
        found = (each for each in (*within[target], *around) if each in waiting)
        return next((each for each in found if each not in aside), None)

    for first in list(waiting):
        path = {first: None} if first in waiting else {}
        while path:
            source = next(reversed(path))
            if (other := blocker(source)) is None:
                ordered.append((aside.get(source, source), waiting.pop(source)))
                del path[source]
            elif other in path:
                aside[other] = _spare(other, len(aside))
                ordered.append((other, aside[other]))
            else:
                path[other] = None
    return ordered


def _spare(address: Address, number: int) -> Address:
    """Return an address for the same kind of thing, under a name that nothing has."""
    kind = address[-1].name.partition(".")[0]
    return (Step(f"{kind}.{_ASIDE}_{number + 1}", address[-1].key),)
