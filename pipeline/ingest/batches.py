"""The job that a worker does: the facts of some groups of one repository."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from pipeline.analysis.documents import REMOTE_FILES
from pipeline.analysis.module_groups import ModuleGroup, is_recorded
from pipeline.analysis.project import open_project
from pipeline.analysis.settings import Settings
from pipeline.hcl.parser import use_cache
from pipeline.ingest.extractor import Extractor
from pipeline.ingest.pool import Failure, attempt
from pipeline.ingest.reads import Recorder, TreeRead
from pipeline.ingest.root_cache import CachedRoot, RootCache
from pipeline.ingest.store import Frames, combine
from pipeline.sources.modules.resolver import ModuleResolver
from pipeline.sources.state_folder import StateFolder
from pipeline.sources.tree import Tree, join

# Under a second of work: enough to hide a job's overhead, and little to wait for at the end.
BATCH_FILES = 150


@dataclass(frozen=True)
class JobContext:
    """What every job of a run may use. A worker is sent it once."""

    resolver: ModuleResolver
    extractor: Extractor
    data_dir: Path
    states: StateFolder | None = None


class GroupRecord(NamedTuple):
    """How many rows a module group gave each table, and what was read for them.

    Without `reads` it is never reused. Unless it `is_settled`, its reads must be checked even if
    the repository has not changed.
    """

    group: ModuleGroup
    rows: dict[str, int]
    reads: Sequence[TreeRead] | None
    is_settled: bool
    kept: Mapping[str, CachedRoot]


class Extracted(NamedTuple):
    """The facts of some module groups, whose rows follow each other in the frames."""

    records: list[GroupRecord]
    frames: Frames

    def by_group(self) -> Iterator[tuple[GroupRecord, Frames]]:
        start = dict.fromkeys(self.frames, 0)
        for record in self.records:
            yield record, {t: self.frames[t].slice(start[t], n) for t, n in record.rows.items()}
            for table, count in record.rows.items():
                start[table] += count


@dataclass(frozen=True)
class Batch:
    """Module groups of one repository that a worker extracts in one job.

    `groups` gives each one's number of files, which is the best cheap guess at its cost. `earlier`
    has the roots that were cached when their folders were last extracted.
    """

    repo: str
    settings: Settings
    groups: Mapping[ModuleGroup, int]
    earlier: Mapping[str, CachedRoot]

    @property
    def weight(self) -> int:
        return sum(self.groups.values())

    def __call__(self, context: JobContext) -> Extracted:
        use_cache(context.data_dir / "cache")
        extracted = []
        for group in self.groups:
            _collect_if_due()
            extracted.append(self._extract(context, group))
        return gather(extracted)

    def _extract(self, context: JobContext, group: ModuleGroup) -> tuple[GroupRecord, Frames]:
        recorder = Recorder(context.resolver, self.repo, context.states)
        extract, root_cache = context.extractor.extract, RootCache(recorder, self.earlier)
        project = open_project(
            recorder.tree,
            self.settings,
            recorder.remote,
            remote_files=REMOTE_FILES,
            states=recorder.states,
        )
        frames = attempt(extract, project, group, root_cache)
        if isinstance(frames, Failure):
            return _failed(recorder.tree, group, frames)
        reads = list(recorder.answers.items())
        return GroupRecord(
            group, _heights(frames), reads, recorder.settled, root_cache.kept
        ), frames

    def singly(self) -> list[Batch]:
        return [replace(self, groups={group: files}) for group, files in self.groups.items()]

    def given_up(self, tree: Tree, failure: Failure) -> Extracted:
        return gather([_failed(tree, group, failure) for group in self.groups])


def _collect_if_due() -> None:
    """Free what earlier groups built, if the collector has seen some of it or soon would.

    Between groups it is all garbage. Within one, most would be looked through in vain, and again.
    """
    young, collections, _ = gc.get_count()
    if collections or young > 0.7 * gc.get_threshold()[0]:
        gc.collect(1)


def gather(groups: Sequence[tuple[GroupRecord, Frames]]) -> Extracted:
    return Extracted([record for record, _ in groups], combine(frames for _, frames in groups))


def batches(
    tree: Tree, settings: Settings, groups: Sequence[ModuleGroup], records: Sequence[GroupRecord]
) -> list[Batch]:
    batched: list[dict[ModuleGroup, int]] = []
    room = 0
    for group in groups:
        files = len(_files(tree, group))
        if files > room or not batched:
            batched.append({})
            room = BATCH_FILES
        batched[-1][group] = files
        room -= files
    return [Batch(tree.repo, settings, each, _kept_for(each, records)) for each in batched]


def _kept_for(
    groups: Iterable[ModuleGroup], records: Sequence[GroupRecord]
) -> dict[str, CachedRoot]:
    folders = {folder for group in groups for folder in group}
    related = (record for record in records if record.kept and not folders.isdisjoint(record.group))
    return {key: kept for record in related for key, kept in record.kept.items()}


def _files(tree: Tree, group: ModuleGroup) -> list[str]:
    return [join(f, name) for f in group for name in tree.names(f) if is_recorded(name)]


def _failed(tree: Tree, group: ModuleGroup, failure: Failure) -> tuple[GroupRecord, Frames]:
    reason = failure.reason.encode(errors="backslashreplace").decode()
    rows = [(tree.repo, path, "failed", reason) for path in _files(tree, group)]
    frames = {"files": pl.DataFrame(rows, ["repo", "path", "status", "error"], orient="row")}
    return GroupRecord(group, _heights(frames), None, False, {}), frames


def _heights(frames: Frames) -> dict[str, int]:
    return {table: frame.height for table, frame in frames.items() if frame.height}
