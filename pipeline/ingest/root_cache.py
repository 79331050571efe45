"""The facts of root modules that outlive a change to the rest of their module group."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pipeline.ingest.facts.rows import Tables
from pipeline.ingest.reads import Recorder, TreeRead
from pipeline.sources.tree import Tree


class CachedRoot(NamedTuple):
    reads: Sequence[TreeRead]
    tables: Tables


@dataclass
class RootCache:
    """The rows of root modules that were evaluated before, by key.

    A key must stand for all that the rows depend on, except what is read from the tree itself.
    `earlier` is what the last extraction `kept`. The recorder's numbers for trees hold only within
    one extraction, so a cached read has its tree's place among the `trees` of the root's modules.
    """

    recorder: Recorder
    earlier: Mapping[str, CachedRoot]
    kept: dict[str, CachedRoot] = field(default_factory=dict)

    def find(self, key: str, trees: Sequence[Tree]) -> Tables | None:
        """Return the cached rows. If there are none, work them out next and `keep` them."""
        found = self.earlier.get(key)
        # Asking again also makes them reads of the group.
        if found and self.recorder.still_holds(_renumbered(found.reads, self._numbers(trees))):
            self.kept[key] = found
            return found.tables
        self.recorder.asked.clear()
        return None

    def keep(self, key: str, trees: Sequence[Tree], tables: Tables) -> None:
        reads = [(question, self.recorder.answers[question]) for question in self.recorder.asked]
        places = {number: place for place, number in self._numbers(trees).items()}
        if all(number in places and method != "remote" for (number, method, *_), _ in reads):
            self.kept[key] = CachedRoot(_renumbered(reads, places), tables)

    def _numbers(self, trees: Sequence[Tree]) -> dict[int, int]:
        distinct = dict.fromkeys([self.recorder.tree, *trees])
        return dict(enumerate(map(self.recorder.number_of, distinct)))


def _renumbered(reads: Sequence[TreeRead], numbers: Mapping[int, int]) -> list[TreeRead]:
    return [((numbers[question[0]], *question[1:]), answer) for question, answer in reads]
