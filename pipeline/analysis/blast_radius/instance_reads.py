"""Which instances an argument takes its value from, told by the values that they share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from pipeline.analysis.blast_radius.what_if import trace_of
from pipeline.terraform.evaluation.blocks import AttributeRead, Instance
from pipeline.terraform.evaluation.symbols import OperationSymbol
from pipeline.terraform.values.model import Map, Sensitive, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import members, symbol_of

MAX_PARTS = 256


class InstanceRead(NamedTuple):
    """An `attribute` of an `instance`, whose value an argument holds."""

    instance: Instance
    attribute: str


class InstanceReads:
    """The instances behind arguments. A trace names only the blocks that were read."""

    def __init__(self) -> None:
        self._owners = cache(_owners)

    def of(self, instance: Instance, name: str) -> list[InstanceRead]:
        """Return the attributes in the argument that only one instance of their block has."""
        if name not in instance.block.argument_names:
            return []
        # What `each.value` holds was read by the for_each.
        given = instance.block.expansion_cell.trace if instance.declaration.for_each else ()
        trace = (*trace_of(instance, name), *given)
        reads = [each for each in trace if type(each) is AttributeRead]
        parts = islice(_parts(instance.argument(name)), MAX_PARTS if reads else 0)
        symbols = set(map(symbol_of, parts))
        found = {
            owner
            for read in reads
            for owner in map(self._owners(read).get, symbols)
            if owner is not None
        }
        return sorted(found, key=lambda each: (each.instance.spelling, each.attribute))


def _owners(read: AttributeRead) -> dict[Hashable, InstanceRead]:
    if read.block.declaration.kind == "module":
        return {}
    name = read.name or "id"
    symbols = {each: symbol_of(each.attribute(name)) for each in read.block.instances()}
    holders = Counter(symbols.values())
    return {
        symbol: InstanceRead(each, name) for each, symbol in symbols.items() if holders[symbol] == 1
    }


def _parts(whole: Value) -> Iterator[Value]:
    for value in (pending := [whole]):
        if isinstance(value, Sensitive):
            pending.append(value.value)
        elif isinstance(value, Seq | Map):
            pending += islice(members(value), MAX_PARTS if len(pending) < MAX_PARTS**2 else 0)
        elif isinstance(value, str | Unknown):
            yield value
            if isinstance(value, Unknown) and isinstance(value.symbol, OperationSymbol):
                pending += value.symbol.operands
