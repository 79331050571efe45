"""The job that a worker does: the facts of a run of commits of one repository."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from pipeline.analysis.incidents.commits import Facts, examine, gap
from pipeline.analysis.incidents.revisions import Revision
from pipeline.analysis.settings import Settings
from pipeline.hcl.parser import use_cache
from pipeline.ingest.batches import JobContext
from pipeline.ingest.pool import Failure
from pipeline.sources.tree import Missing, Unavailable, Unreadable


class HistoryCommit(NamedTuple):
    """A commit on the first-parent line. `time` is a Unix time."""

    sha: str
    time: int
    parent: str | None


class Examined(NamedTuple):
    """Unless it `is_final`, another attempt may do better."""

    facts: Facts
    is_final: bool = True


@dataclass(frozen=True)
class CommitBatch:
    """`steps` are oldest first, so that each commit's files are at hand for the next."""

    repo: str
    settings: Settings
    steps: Sequence[HistoryCommit]

    @property
    def weight(self) -> int:
        """A commit costs about as much as a file."""
        return len(self.steps)

    def __call__(self, context: JobContext) -> dict[str, Examined]:
        use_cache(context.data_dir / "cache")
        snapshot = context.resolver.snapshots[self.repo]

        @lru_cache(maxsize=2)
        def revision(sha: str) -> Revision | None:
            assert snapshot.git_dir
            try:
                return Revision(
                    snapshot.git_dir, sha, self.repo, snapshot.prefix, self.settings, None
                )
            except Missing:
                return None

        results = {}
        for sha, _, parent in self.steps:
            try:
                before, after = revision(parent) if parent else None, revision(sha)
                facts = examine(before, after) if before and after else {}
                results[sha] = Examined(facts)
            except Unreadable as error:
                results[sha] = Examined(gap(str(error)), not isinstance(error, Unavailable))
            except Exception as error:
                results[sha] = Examined(gap(Failure.of(error).reason), is_final=False)
        return results

    def halves(self) -> list[CommitBatch]:
        middle = len(self.steps) // 2
        return [replace(self, steps=part) for part in (self.steps[:middle], self.steps[middle:])]

    def given_up(self, failure: Failure) -> dict[str, Examined]:
        return {step.sha: Examined(gap(failure.reason), is_final=False) for step in self.steps}
