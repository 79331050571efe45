"""Which written element an instance stands for, told by the values that the two share."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from pipeline.analysis.blast_radius.positional_blocks import PositionalBlock
from pipeline.analysis.blast_radius.written_collections import CollectionValue
from pipeline.terraform.evaluation.access import Lazy
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.symbols import parts_of
from pipeline.terraform.plan.shifts import selected, selections
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.model import Map, Sensitive, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import members, symbol_of

MAX_WORDS = 64
MAX_HOLDERS = 4
_APART = "(?<![a-z0-9]){}(?![a-z0-9])"

Words = tuple[str, ...]


def words_of(values: Iterable[Value]) -> Words:
    """Return the first strings, numbers and unknowns within the values, least nested first."""
    return tuple(dict.fromkeys(islice(_words(list(values)), MAX_WORDS)))


def _words(pending: list[Value]) -> Iterator[str]:
    for value in pending:
        if isinstance(value, Sensitive):
            pending.append(value.value)
        elif isinstance(value, Seq | Map):
            pending += islice(members(value), MAX_WORDS if len(pending) < MAX_WORDS**2 else 0)
        elif isinstance(value, Unknown):
            for part in parts_of(value):
                yield part.strip().casefold() if isinstance(part, str) else repr(symbol_of(part))
        elif value is not None and not isinstance(value, bool):
            yield to_string(value).strip().casefold()


def picks_of(instance: Instance, positional: PositionalBlock) -> list[Value | Lazy]:
    """Return what the instance's arguments select by its position."""
    exprs = [expr for name in positional.arguments for expr in selections(instance, name)]
    return [selected(instance, expr) for expr in exprs]


def stands_for(instance: Instance, positional: PositionalBlock) -> Words:
    """Return the words of what the instance picks by position, or else of its arguments."""
    if instance.declaration.for_each:
        element = instance.block.expansion.elements[instance.key]
        return words_of([str(instance.key), None if isinstance(element, Lazy) else element])
    values = [pick for pick in picks_of(instance, positional) if not isinstance(pick, Lazy)]
    if positional.picks_inside:
        values += [inner.arguments() for inner in _first_inside(instance)]
    return words_of(values) or words_of(map(instance.argument, positional.arguments))


def _first_inside(call: Instance) -> list[Instance]:
    blocks = call.child.blocks() if call.child else []
    return [first for block in blocks for first in block.instances()[:1]]


class Matcher:
    """An index from words to the positions of one collection's elements."""

    def __init__(self, contents: CollectionValue) -> None:
        self._holders: dict[str, list[int]] = defaultdict(list)
        for position, entry in enumerate(contents.entries):
            for word in words_of(entry):
                self._holders[word].append(position)

    def find(self, words: Words) -> int | None:
        """Return the position of the element that shares most words. Rare ones count for more."""
        votes: dict[int, float] = defaultdict(float)
        for word in words:
            holders = self._holders.get(word, ())
            for position in holders[:MAX_HOLDERS]:
                votes[position] += 1 / len(holders)
        return min(votes, key=lambda position: (-votes[position], position), default=None)

    def search(self, words: Words) -> int | None:
        """Return as `find` does, or else an element within longer text, which is slower."""
        if (found := self.find(words)) is not None:
            return found
        text = "\0".join(words)
        within = [word for word, held in self._holders.items() if len(held) == 1 and word in text]
        apart = [word for word in within if re.search(_APART.format(re.escape(word)), text)]
        longest = max(filter(None, apart), key=len, default=None)
        return None if longest is None else self._holders[longest][0]
