"""Bringing the facts of one repository's commits up to date, examining each commit only once.

What each commit gave is kept in `DATA_DIR/commits`, whatever the dates that a run asks for. A
commit's sha fixes its files and its parent, so a force-push invalidates nothing. A commit is
examined again only if a remote module that it needed has since been found, or lost.
"""

from __future__ import annotations

import hashlib
import json
import logging
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from pathlib import Path

import polars as pl

from pipeline.analysis.incidents.commits import GAPS, Facts, gap
from pipeline.analysis.settings import Settings
from pipeline.files import write_json
from pipeline.ingest.batches import JobContext
from pipeline.ingest.facts.rows import Rows
from pipeline.ingest.history.jobs import CommitBatch, Examined, HistoryCommit
from pipeline.ingest.store import Frames, Store, StoredPart
from pipeline.sources.git import GitError, run_git
from pipeline.sources.modules.remote import ModuleRequest, Supplier
from pipeline.sources.objects import objects_of
from pipeline.sources.snapshot import Snapshot
from pipeline.sources.source import folder_name

# Some seconds of work, of which reading the files that the first commit starts from is little.
BATCH_COMMITS = 400

_Modules = list[tuple[str | None, ...]]
"""The fields of each request for a remote module, then the repository or package that met it."""

_log = logging.getLogger(__name__)


def history_part_name(repo: str) -> str:
    return f"history/{repo}"


@dataclass
class Mining:
    """One repository's search for incidents.

    Unless it is `current`: run the jobs of `plan`, `add` their results, and `finish`.
    """

    context: JobContext
    store: Store
    snapshot: Snapshot
    settings: Settings
    since: date
    _commits: list[HistoryCommit] = field(default_factory=list)
    _final: dict[str, Facts] = field(default_factory=dict)
    _modules: dict[str, _Modules] = field(default_factory=dict)
    _provisional: dict[str, Facts] = field(default_factory=dict)
    _last_left_out: float = -math.inf
    _missing: int = 0

    def __post_init__(self) -> None:
        assert self.snapshot.commit and self.snapshot.git_dir
        self._tip, self._git_dir = self.snapshot.commit, self.snapshot.git_dir
        self._start = datetime.combine(self.since, time.min, UTC).timestamp()
        made_by = (
            self.context.extractor.digest,
            self.settings.environments,
            self.settings.conventions,
            self.snapshot.prefix,
        )
        self._key = hashlib.sha256(repr(made_by).encode()).hexdigest()[:16]
        self._name = history_part_name(self.snapshot.repo)
        self._memory = _memory_of(self.context.data_dir, self.snapshot.repo)

    @property
    def is_complete(self) -> bool:
        return self._missing == 0

    def current(self) -> StoredPart | None:
        """Return the stored facts, if no commit has come or gone."""
        stored = self.store.load(self._name, self._key)
        if stored is None or stored.note is None:
            return None
        tip, last_left_out, first_taken, modules = stored.note
        if not self._are_unchanged(modules):
            return None
        return (
            stored if tip == self._tip.sha and last_left_out < self._start <= first_taken else None
        )

    def plan(self) -> list[CommitBatch]:
        try:
            line = _first_parents(self._git_dir, self._tip.sha)
        except GitError as error:
            line = [HistoryCommit(self._tip.sha, int(self._tip.committed_at.timestamp()), None)]
            self._commits, self._provisional = line, {self._tip.sha: gap(str(error))}
            return []
        self._commits = [commit for commit in line if commit.time >= self._start]
        left_out = (commit.time for commit in line if commit.time < self._start)
        self._last_left_out = max(left_out, default=-math.inf)
        if (
            self._commits
            and self._commits[0].parent is None
            and self._has_parent(self._commits[0].sha)
        ):
            reason = "the clone is shallow: this commit and those before it cannot be examined"
            self._provisional[self._commits[0].sha] = gap(reason)
        self._remember()
        new = [
            commit for commit in self._commits if commit.parent and commit.sha not in self._final
        ]
        self._missing = len(new)
        size = math.ceil(len(new) / math.ceil(len(new) / BATCH_COMMITS)) if new else 1
        commit_batches = (new[start : start + size] for start in range(0, len(new), size))
        return [
            CommitBatch(self.snapshot.repo, self.settings, commits) for commits in commit_batches
        ]

    def add(self, results: Mapping[str, Examined]) -> None:
        for sha, (facts, is_final, calls) in results.items():
            (self._final if is_final else self._provisional)[sha] = facts
            if calls:
                self._modules[sha] = [(*call, self._supplier(call)) for call in calls]
        self._missing -= len(results)
        write_json(
            self._memory, {"key": self._key, "commits": self._final, "modules": self._modules}
        )

    def finish(self) -> StoredPart:
        first_taken = min((commit.time for commit in self._commits), default=math.inf)
        modules = list({tuple(each): None for found in self._modules.values() for each in found})
        note = [self._tip.sha, self._last_left_out, first_taken, modules]
        frames = self._frames()
        if (gaps := frames.get(GAPS)) is not None:
            _log.warning(
                "warning: %s: %d commit(s) could not be examined in full; see the table %s",
                *(self.snapshot.repo, gaps.height, GAPS),
            )
        return self.store.save(self._name, self._key, frames, None if self._provisional else note)

    def _frames(self) -> Frames:
        rows = Rows(self.snapshot.repo)
        for sha, seconds, _ in self._commits:
            rows.add("commit_facts", commit_sha=sha, committed_at=seconds)
            for table, found in (self._provisional.get(sha) or self._final.get(sha, {})).items():
                for row in found:
                    rows.add(table, commit_sha=sha, committed_at=seconds, **row)
        dated = pl.from_epoch("committed_at")
        return {table: frame.with_columns(dated) for table, frame in rows.frames().items()}

    def _remember(self) -> None:
        """Load what earlier runs found, less the commits whose remote modules differ now."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(self._memory.read_bytes())
            if stored["key"] == self._key:
                modules = dict(stored["modules"])
                outdated = {sha for sha in modules if not self._are_unchanged(modules[sha])}
                self._final = {
                    s: f for s, f in dict(stored["commits"]).items() if s not in outdated
                }
                self._modules = {sha: modules[sha] for sha in modules if sha not in outdated}

    def _supplier(self, request: ModuleRequest) -> str | None:
        found = self.context.resolver.locate(request, self.snapshot.folder)
        if isinstance(found, str):
            return None
        # Not the version: a later release says nothing new about an old commit.
        is_audited = found.package.supplier is Supplier.AUDITED
        return found.snapshot.repo if is_audited else found.package.name

    def _are_unchanged(self, modules: _Modules) -> bool:
        return all(self._supplier(ModuleRequest._make(call)) == repo for *call, repo in modules)

    def _has_parent(self, sha: str) -> bool:
        """Return whether the commit names a parent, which git hides in a shallow clone."""
        commit = objects_of(self._git_dir).get(sha)
        return commit is not None and b"\nparent " in commit.data.partition(b"\n\n")[0]


def forget_history(data_dir: Path, repo: str) -> None:
    _memory_of(data_dir, repo).unlink(missing_ok=True)
    Store(data_dir).forget(history_part_name(repo))


def forget_others(data_dir: Path, repos: Iterable[str]) -> None:
    wanted = {_memory_of(data_dir, repo) for repo in repos}
    for path in set((data_dir / "commits").glob("*.json")) - wanted:
        path.unlink()


def _memory_of(data_dir: Path, repo: str) -> Path:
    return data_dir / "commits" / f"{folder_name(repo)}.json"


def _first_parents(git_dir: Path, tip: str) -> list[HistoryCommit]:
    """Return the commits, oldest first. `--since` would stop at one made with a wrong clock."""
    listed = run_git(git_dir, "rev-list", "--first-parent", "--timestamp", "--parents", tip, "--")
    rows = (line.split() for line in reversed(listed.decode().splitlines()))
    return [HistoryCommit(sha, int(at), next(iter(parents), None)) for at, sha, *parents in rows]
