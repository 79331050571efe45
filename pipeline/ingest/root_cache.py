"""Parts of a unit's facts that outlive a change to the rest of the unit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pipeline.ingest.facts.rows import Tables
from pipeline.ingest.reads import Recorder, TreeRead


class CachedRoot(NamedTuple):
    reads: Sequence[TreeRead]
    tables: Tables


@dataclass
class RootCache:
    """A key must stand for all that a part depends on, except what it reads from the tree itself.

    `earlier` is what the last extraction `kept`.
    """

    recorder: Recorder
    earlier: Mapping[str, CachedRoot]
    kept: dict[str, CachedRoot] = field(default_factory=dict)

    def find(self, key: str) -> Tables | None:
        """If there are none, work them out next and `keep` them."""
        found = self.earlier.get(key)
        # Asking again also makes them reads of the unit.
        if found and self.recorder.still_holds(found.reads):
            self.kept[key] = found
            return found.tables
        self.recorder.asked.clear()
        return None

    def keep(self, key: str, tables: Tables) -> None:
        reads = [(question, self.recorder.answers[question]) for question in self.recorder.asked]
        # Other trees go by numbers that hold only within one extraction.
        if all(number == 0 and method != "remote" for (number, method, *_), _ in reads):
            self.kept[key] = CachedRoot(reads, tables)
