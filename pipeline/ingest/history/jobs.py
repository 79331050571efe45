"""The job that a worker does: the facts of a run of commits of one repository."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple

from pipeline.analysis.incidents.commits import Facts, examine, gap
from pipeline.analysis.incidents.revisions import Revision
from pipeline.analysis.settings import Settings
from pipeline.hcl.parser import use_cache
from pipeline.ingest.batches import JobContext
from pipeline.ingest.pool import Failure
from pipeline.sources.modules.addresses import without_secrets
from pipeline.sources.modules.remote import ModuleRequest, RemoteModule
from pipeline.sources.tree import Missing, Unavailable, Unreadable


class HistoryCommit(NamedTuple):
    """A commit on the first-parent line. `time` is a Unix time."""

    sha: str
    time: int
    parent: str | None


class Examined(NamedTuple):
    """A commit's facts, and the remote modules that were asked for on the way.

    Unless it `is_final`, another attempt may do better.
    """

    facts: Facts
    is_final: bool = True
    calls: Sequence[ModuleRequest] = ()


@dataclass(frozen=True)
class CommitBatch:
    """Commits to examine, oldest first, so that each finds most of its files parsed."""

    repo: str
    settings: Settings
    commits: Sequence[HistoryCommit]

    @property
    def weight(self) -> int:
        """A commit costs about as much as a file."""
        return len(self.commits)

    def __call__(self, context: JobContext) -> dict[str, Examined]:
        use_cache(context.data_dir / "cache")
        return {commit.sha: self._examined(commit, context) for commit in self.commits}

    def _examined(self, commit: HistoryCommit, context: JobContext) -> Examined:
        snapshot = context.resolver.snapshots[self.repo]
        day, calls = datetime.fromtimestamp(commit.time, UTC).date(), dict[ModuleRequest, None]()

        def remote(request: ModuleRequest) -> RemoteModule | str:
            # One day serves both sides, so that a module's own change is not laid to this commit.
            calls[request._replace(source=without_secrets(request.source))] = None
            return context.resolver.remote_for(snapshot.folder, day)(request)

        def revision(sha: str | None) -> Revision | None:
            assert snapshot.git_dir
            place = (self.repo, snapshot.prefix)
            try:
                return (
                    Revision(snapshot.git_dir, sha, *place, self.settings, remote) if sha else None
                )
            except Missing:
                return None

        try:
            before, after = revision(commit.parent), revision(commit.sha)
            facts = examine(before, after) if before and after else {}
        except Unreadable as error:
            return Examined(gap(str(error)), not isinstance(error, Unavailable), list(calls))
        except Exception as error:
            return Examined(gap(Failure.of(error).reason), is_final=False)
        return Examined(facts, calls=list(calls))

    def halves(self) -> list[CommitBatch]:
        middle = len(self.commits) // 2
        return [
            replace(self, commits=part) for part in (self.commits[:middle], self.commits[middle:])
        ]

    def given_up(self, failure: Failure) -> dict[str, Examined]:
        return {
            commit.sha: Examined(gap(failure.reason), is_final=False) for commit in self.commits
        }
