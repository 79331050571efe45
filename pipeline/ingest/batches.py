"""The job that a worker does: the facts of some units of one repository."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from pipeline.analysis.module_groups import Unit, is_recorded
from pipeline.analysis.settings import Settings
from pipeline.hcl.parser import use_cache
from pipeline.ingest.extractor import Extractor
from pipeline.ingest.pool import Failure, attempt
from pipeline.ingest.reads import Read, Recorder
from pipeline.ingest.root_cache import Kept, Recall
from pipeline.ingest.store import Frames, combine
from pipeline.sources.modules.resolver import Estate
from pipeline.sources.tree import Tree, join

# Under a second of work: enough to hide a job's overhead, and little to wait for at the end.
BATCH_FILES = 150


@dataclass(frozen=True)
class Context:
    """What every job of a run may use. A worker is sent it once."""

    estate: Estate
    extractor: Extractor
    data_dir: Path


class UnitRecord(NamedTuple):
    """How many rows a unit gave each table, and from what. Without `reads` it is never reused.

    Unless it `is_settled`, its reads must be checked even if the repository has not changed.
    """

    unit: Unit
    rows: dict[str, int]
    reads: Sequence[Read] | None
    is_settled: bool
    kept: Mapping[str, Kept]


class Extracted(NamedTuple):
    """The frames hold the rows of the records' units, one unit after another."""

    records: list[UnitRecord]
    frames: Frames

    def by_unit(self) -> Iterator[tuple[UnitRecord, Frames]]:
        start = dict.fromkeys(self.frames, 0)
        for record in self.records:
            yield record, {t: self.frames[t].slice(start[t], n) for t, n in record.rows.items()}
            for table, count in record.rows.items():
                start[table] += count


@dataclass(frozen=True)
class Batch:
    """`units` gives each unit's number of files, which is the best cheap guess at its cost.

    `earlier` is what was kept when their folders were last extracted.
    """

    repo: str
    settings: Settings
    units: Mapping[Unit, int]
    earlier: Mapping[str, Kept]

    @property
    def weight(self) -> int:
        return sum(self.units.values())

    def __call__(self, context: Context) -> Extracted:
        use_cache(context.data_dir / "cache")
        return gather([self._extract(context, unit) for unit in self.units])

    def _extract(self, context: Context, unit: Unit) -> tuple[UnitRecord, Frames]:
        recorder = Recorder(context.estate, self.repo)
        extract, recall = context.extractor.extract, Recall(recorder, self.earlier)
        frames = attempt(extract, recorder.tree, unit, self.settings, recorder.remote, recall)
        if isinstance(frames, Failure):
            return _failed(recorder.tree, unit, frames)
        reads = list(recorder.answers.items())
        return UnitRecord(unit, _heights(frames), reads, recorder.settled, recall.kept), frames

    def singly(self) -> list[Batch]:
        return [replace(self, units={unit: files}) for unit, files in self.units.items()]

    def given_up(self, tree: Tree, failure: Failure) -> Extracted:
        return gather([_failed(tree, unit, failure) for unit in self.units])


def gather(units: Sequence[tuple[UnitRecord, Frames]]) -> Extracted:
    return Extracted([record for record, _ in units], combine(frames for _, frames in units))


def batches(
    tree: Tree, settings: Settings, units: Sequence[Unit], records: Sequence[UnitRecord]
) -> list[Batch]:
    groups: list[dict[Unit, int]] = []
    room = 0
    for unit in units:
        files = len(_files(tree, unit))
        if files > room or not groups:
            groups.append({})
            room = BATCH_FILES
        groups[-1][unit] = files
        room -= files
    return [Batch(tree.repo, settings, group, _kept_for(group, records)) for group in groups]


def _kept_for(units: Iterable[Unit], records: Sequence[UnitRecord]) -> dict[str, Kept]:
    folders = {folder for unit in units for folder in unit}
    related = (record for record in records if record.kept and not folders.isdisjoint(record.unit))
    return {key: kept for record in related for key, kept in record.kept.items()}


def _files(tree: Tree, unit: Unit) -> list[str]:
    return [join(f, name) for f in unit for name in tree.names(f) if is_recorded(name)]


def _failed(tree: Tree, unit: Unit, failure: Failure) -> tuple[UnitRecord, Frames]:
    reason = failure.reason.encode(errors="backslashreplace").decode()
    rows = [(tree.repo, path, "failed", reason) for path in _files(tree, unit)]
    frames = {"files": pl.DataFrame(rows, ["repo", "path", "status", "error"], orient="row")}
    return UnitRecord(unit, _heights(frames), None, False, {}), frames


def _heights(frames: Frames) -> dict[str, int]:
    return {table: frame.height for table, frame in frames.items() if frame.height}
