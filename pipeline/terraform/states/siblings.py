"""What the stored instances of one block show together about an argument."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from pipeline.terraform.configs.addresses import Address
from pipeline.terraform.evaluation.blocks import ExpandedBlock
from pipeline.terraform.evaluation.stored import StateFile, StoredObject, is_untyped
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.states.agreement import (
    Agreement,
    agreement,
    is_blank,
)
from pipeline.terraform.values.model import Cause, Map, Seq, Unknown, Value
from pipeline.terraform.values.types import has_any, type_of
from pipeline.terraform.values.unknowns import (
    is_known,
    symbol_of,
    unmark,
)


class ArgumentColumn(NamedTuple):
    """One argument over a block's instances.

    `lagging` are those whose stored value is not the configured one, and `doubtful` those where it
    may not be. `learned` has the stored value of each unknown in the configured ones, by its
    symbol. It `is_whole` if every stored value is known from the configuration.
    """

    lagging: frozenset[Address]
    doubtful: frozenset[Address]
    learned: dict[Hashable, Value]
    is_whole: bool


class Siblings:
    """What the instances of a block show together, worked out once for each argument."""

    def __init__(self, file: StateFile) -> None:
        self._file = file
        self._columns: dict[tuple[ExpandedBlock, str], ArgumentColumn] = {}
        self._values: dict[tuple[ExpandedBlock, str], set[Hashable]] = {}

    def were_given(self, block: ExpandedBlock, name: str, value: Value) -> bool:
        """Return whether any of the block's instances has this value for the argument."""
        if (block, name) not in self._values:
            self._values[block, name] = {symbol_of(e.argument(name)) for e in block.instances()}
        return symbol_of(value) in self._values[block, name]

    def column(self, block: ExpandedBlock, name: str) -> ArgumentColumn:
        if (block, name) not in self._columns:
            self._columns[block, name] = self._column(block, name)
        return self._columns[block, name]

    def _column(self, block: ExpandedBlock, name: str) -> ArgumentColumn:
        member = block.schema.members.get(name) if block.schema else None
        pairs = {
            each.address: (unmark(each.argument(name)), kept.value(name, member))
            for each in block.instances()
            if (kept := self._file.objects.get(each.address)) and kept.has(name)
        }
        texts = {value for value, _ in pairs.values() if isinstance(value, str) and value}
        verdicts = {}
        for address, (value, stored) in pairs.items():
            # What looks like a respelling is none if it is a neighbour's value.
            is_neighbours = (
                isinstance(value, str) and isinstance(stored, str) and value != stored in texts
            )
            is_other = is_neighbours or _is_retyped(
                self._file.objects[address], member, value, stored
            )
            verdicts[address] = (
                Agreement.DIFFERS if is_other else agreement(name, value, stored, member)
            )
        lagging = frozenset(a for a, each in verdicts.items() if each is Agreement.DIFFERS)
        doubtful = frozenset(a for a, each in verdicts.items() if each is Agreement.DOUBTFUL)
        seen: dict[Hashable, dict[Hashable, Value]] = {}
        for address, (value, stored) in pairs.items():
            for unknown, part in () if address in lagging else _unknown_parts(value, stored):
                seen.setdefault(unknown.symbol, {})[symbol_of(part)] = part
        learned = {symbol: next(iter(v.values())) for symbol, v in seen.items() if len(v) == 1}
        is_listed = len(pairs) == len(self._file.keys_of(block.address))
        is_whole = is_listed and not lagging and all(is_known(value) for value, _ in pairs.values())
        return ArgumentColumn(lagging, doubtful, learned, is_whole)


def has_types(stored: StoredObject, member: Member | None) -> bool:
    """Return whether the file has the argument's type, a change of which alone is planned too."""
    return stored.wraps and member is not None and is_untyped(member)


def _is_retyped(stored: StoredObject, member: Member | None, value: Value, kept: Value) -> bool:
    if not has_types(stored, member) or not isinstance(value, Seq | Map) or not is_known(value):
        return False
    return not has_any(type_of(value)) and type_of(value) != type_of(kept)


def _unknown_parts(value: Value, stored: Value) -> Iterator[tuple[Unknown, Value]]:
    """Yield each unknown that an apply must have settled, with what is stored in its place."""
    if isinstance(value, Unknown):
        is_lasting = all(reason.cause in (Cause.INPUT, Cause.OUTSIDE) for reason in value.reasons)
        if is_lasting and not is_blank(stored):
            yield value, stored
    elif isinstance(value, Map) and isinstance(stored, Map) and not is_known(value):
        for key, item in value.items.items():
            yield from _unknown_parts(item, stored.items.get(key))
    elif isinstance(value, Seq) and isinstance(stored, Seq) and not is_known(value):
        size = len(value.items)
        is_aligned = size == len(stored.items) and (value.kind != "set" or size == 1)
        for item, part in zip(value.items, stored.items, strict=True) if is_aligned else ():
            yield from _unknown_parts(item, part)
