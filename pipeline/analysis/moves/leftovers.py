"""Addresses for the instances of a state that no new instance stands for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Set
from itertools import count

from pipeline.analysis.moves.moved_state import Relocation
from pipeline.terraform.configs.addresses import Address, InstanceKey, names_of, sort_key


def completed(
    pairs: Relocation,
    natural: Mapping[Address, Address],
    declared: Set[Address],
    is_removed: Callable[[Address], bool],
) -> dict[Address, Address]:
    """Return where every prior goes, given the `pairs` that were matched.

    The others stay, or go along with their module instance. One whose address is taken moves
    out of the way, to a key that nothing declares, where it is destroyed. But unless its element
    surely `is_removed`, it may only have been edited, so it takes a vacant key of its block first.
    """
    final = dict(pairs)
    taken = set(final.values())
    spare = _SpareKeys({*natural, *natural.values(), *declared})
    modules = _module_moves(pairs, natural)
    entered = {target for source, target in modules.items() if target and target != source}
    # Those that go along with a module instance leave their own addresses to others.
    held = {at for p, at in natural.items() if p not in final and _is_staying(at, modules, entered)}
    displaced = []
    for prior, address in natural.items():
        if prior in final:
            continue
        target = _with_module(address, modules)
        target = address if target in taken or target in held else target
        whole = _ousted(address, modules, entered)
        if target in taken or whole:
            displaced.append((prior, address, len(whole or ())))
        else:
            final[prior] = target
            taken.add(target)
    vacant: dict[tuple[str, ...], list[Address]] = defaultdict(list)
    for address in sorted(declared - taken, key=sort_key, reverse=True):
        vacant[names_of(address)].append(address)
    for prior, address, depth in displaced:
        if (slots := vacant[names_of(address)]) and not is_removed(prior):
            final[prior] = slots.pop()
        else:
            keyed = [at + 1 for at, step in enumerate(address) if step.key is not None]
            depth = depth or max(keyed, default=len(address))
            final[prior] = (*spare.beside(address[:depth]), *address[depth:])
    return final


def _module_moves(
    pairs: Relocation, natural: Mapping[Address, Address]
) -> dict[Address, Address | None]:
    """Return where the matched contents of each module instance go, or None if they part."""
    found: dict[Address, Address | None] = {}
    for prior, target in pairs.items():
        source = natural[prior]
        for end in range(1, len(source)):
            rest = len(source) - end
            is_inside = len(target) > rest and names_of(target[-rest:]) == names_of(source[end:])
            module = target[:-rest] if is_inside else None
            found[source[:end]] = module if found.get(source[:end], module) == module else None
    return found


def _is_staying(
    address: Address, modules: Mapping[Address, Address | None], entered: Set[Address]
) -> bool:
    return _with_module(address, modules) == address and not _ousted(address, modules, entered)


def _ousted(
    address: Address, modules: Mapping[Address, Address | None], entered: Set[Address]
) -> Address | None:
    """Return the module instance around the address that another takes the place of."""
    lost = (address[:end] for end in range(1, len(address)) if address[:end] not in modules)
    return next((module for module in lost if module in entered), None)


def _with_module(address: Address, modules: Mapping[Address, Address | None]) -> Address:
    for end in range(len(address) - 1, 0, -1):
        if module := modules.get(address[:end]):
            return (*module, *address[end:])
    return address


class _SpareKeys:
    """Keys that no instance has on either side of the edit.

    A key that the edit frees would do for Terraform. But then the state would list the same
    addresses before and after, and nothing would stop a second run of the script.
    """

    def __init__(self, addresses: Set[Address]) -> None:
        self._used = {address[: end + 1] for address in addresses for end in range(len(address))}
        self._given: dict[Address, Address] = {}

    def beside(self, address: Address) -> Address:
        if address not in self._given:
            others = ((*address[:-1], address[-1]._replace(key=k)) for k in _like(address[-1].key))
            self._given[address] = next(each for each in others if each not in self._used)
            self._used.add(self._given[address])
        return self._given[address]


def _like(key: InstanceKey) -> Iterator[InstanceKey]:
    if isinstance(key, int):
        return count(key + 1)
    stem = f"{key}-removed" if isinstance(key, str) else "removed"
    return (f"{stem}-{number}" if number > 1 else stem for number in count(1))
