"""The facts of root modules that outlive a change to the rest of their module group."""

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
    """The rows of root modules that were evaluated before, by key.

    A key must stand for all that the rows depend on, except what is read from the tree itself.
    `earlier` is what the last extraction `kept`.
    """

    recorder: Recorder
    earlier: Mapping[str, CachedRoot]
    kept: dict[str, CachedRoot] = field(default_factory=dict)

    def find(self, key: str) -> Tables | None:
        """Return the cached rows. If there are none, work them out next and `keep` them."""
        found = self.earlier.get(key)
        # Asking again also makes them reads of the group.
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
