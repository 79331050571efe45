"""Says many moves of instances in few: those of whole module instances, or of whole blocks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from pipeline.analysis.moves.matching import AddressPair
from pipeline.analysis.moves.moved_state import Relocation
from pipeline.terraform.configs.addresses import Address
from pipeline.terraform.plan.moves import whole_block

Groups = dict[AddressPair, list[Address]]
"""The instances that each move takes along. The key EVERY at its end stands for a whole block."""


def grouped(relocation: Relocation, existing: Collection[Address], whole_blocks: bool) -> Groups:
    """Return the widest moves that make the relocation, and take none of `existing` along."""
    sizes: dict[Address, int] = defaultdict(int)
    for address in existing:
        for source, _ in _enclosing(address, address, whole_blocks):
            sizes[source] += 1
    takers: Groups = defaultdict(list)
    for source, target in relocation.items():
        for pair in _enclosing(source, target, whole_blocks):
            takers[pair].append(source)
    whole = {pair for pair, taken in takers.items() if len(taken) == sizes[pair[0]]}
    # A target that exists must be vacated as a whole: it may hold data sources that are not listed.
    while blocked := _onto_existing(whole, sizes):
        whole -= blocked
    groups: Groups = defaultdict(list)
    for source, target in relocation.items():
        pairs = (pair for pair in _enclosing(source, target, whole_blocks) if pair in whole)
        groups[next(pairs, (source, target))].append(source)
    return groups


def _onto_existing(moves: set[AddressPair], existing: Collection[Address]) -> set[AddressPair]:
    sources, seen = {source for source, _ in moves}, set()
    blocked = {(s, t) for s, t in moves if t in existing and t not in sources}
    for source, target in sorted(moves, key=str):
        blocked |= {(source, target)} if target in seen else set()
        seen.add(target)
    return blocked


def _enclosing(source: Address, target: Address, whole_blocks: bool) -> Iterator[AddressPair]:
    """Yield each move that would take the instance to the target, the widest first."""
    for rest in range(min(len(source), len(target)) - 1, -1, -1):
        old, new = source[: len(source) - rest], target[: len(target) - rest]
        if source[len(old) :] == target[len(new) :]:
            if whole_blocks and old[-1].key == new[-1].key and whole_block(old) != old:
                yield whole_block(old), whole_block(new)
            yield old, new
