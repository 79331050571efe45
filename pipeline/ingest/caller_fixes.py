"""Works out again, with their callers in other repositories, the fixes that depend on callers.

A group's own facts cannot hold these: who calls it is known only once every repository is read.
"""

from __future__ import annotations

import hashlib
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from pipeline.analysis.project import open_project
from pipeline.analysis.settings import Settings, settings_for
from pipeline.config import Config
from pipeline.hcl.parser import use_cache
from pipeline.ingest.batches import JobContext
from pipeline.ingest.pool import Failure, run_jobs
from pipeline.ingest.store import Frames, Store, StoredPart, combine
from pipeline.watchdog import WorkLimits

_FOR_WANT_OF_CALLERS = ["unknown-callers", "remote-caller", "no-instances"]


@dataclass(frozen=True)
class CallerCheck:
    """The job for the `folders` of a repository. `settings` has its own, and its callers'."""

    repo: str
    folders: Sequence[str]
    settings: Mapping[str, Settings]

    def __call__(self, context: JobContext) -> Frames:
        # The evaluator takes a while to import.
        from pipeline.analysis.tracing import trace_group
        from pipeline.fix.callers.search import find_callers
        from pipeline.fix.usage import ModuleUsage
        from pipeline.ingest.facts import fixes
        from pipeline.ingest.facts.rows import Rows

        use_cache(context.data_dir / "cache")
        resolver, rows = context.resolver, Rows(self.repo)
        own, callers = resolver.snapshots[self.repo], [resolver.snapshots[r] for r in self.settings]
        others = find_callers(own, {self.repo}, callers, resolver, self.settings.__getitem__)
        remote = resolver.remote_for(own.folder)
        project = open_project(resolver.tree(own), self.settings[self.repo], remote)
        for group in context.extractor.module_groups(project):
            if not set(group).isdisjoint(self.folders):
                fixes.record(
                    rows, ModuleUsage(trace_group(project, group), others), with_callers=True
                )
        return rows.frames()


def caller_fix_parts(
    config: Config, context: JobContext, store: Store, parts: Mapping[str, StoredPart], jobs: int
) -> list[StoredPart]:
    """Return the facts of each repository whose fixes concern callers in others.

    One whose job fails has none, and then those fixes are declined.
    """
    found, keys = {}, {}
    queue: deque[CallerCheck] = deque()
    for check in _checks(config, parts):
        # A part has a new folder whenever its repository, or a module that it calls, has changed.
        made_from = repr([(repo, str(parts[repo].folder)) for repo in check.settings])
        keys[check.repo] = hashlib.sha256(made_from.encode()).hexdigest()[:16]
        if part := store.load(_part_name(check.repo), keys[check.repo]):
            found[check.repo] = part
        else:
            queue.append(check)
    # One job gains nothing from a worker.
    for check, frames in run_jobs(
        queue, context, jobs, WorkLimits.of(config), is_tiny=len(queue) < 2
    ):
        if not isinstance(frames, Failure):
            found[check.repo] = store.save(
                _part_name(check.repo), keys[check.repo], combine([frames])
            )
    return [found[repo] for repo in sorted(found)]


def _part_name(repo: str) -> str:
    return f"callers/{repo}"


def _checks(config: Config, parts: Mapping[str, StoredPart]) -> list[CallerCheck]:
    waiting = {repo: folders for repo, part in parts.items() if (folders := _waiting(part))}
    callers: dict[str, set[str]] = defaultdict(set)
    entered: dict[str, set[str]] = defaultdict(set)
    for repo, part in parts.items() if waiting else ():
        for target, folder in _remote_targets(part):
            callers[target].add(repo)
            entered[target].add(folder)
    checks = []
    for repo in sorted(waiting.keys() & callers.keys()):
        above = [repo]
        for each in above:
            above += sorted(callers[each].difference(above))
        settings = {each: settings_for(config, each) for each in above}
        if folders := _reached(parts[repo], entered[repo]) & waiting[repo]:
            checks.append(CallerCheck(repo, sorted(folders), settings))
    return checks


def _waiting(part: StoredPart) -> set[str]:
    """Return the folders with a fix that callers elsewhere would change, or make possible."""
    exposed = {folder for (folder,) in _rows(part, "fix_exposures", "module_dir")}
    declined = _rows(part, "fix_facts", "module_dir", "reason")
    return exposed | {folder for folder, reason in declined if reason in _FOR_WANT_OF_CALLERS}


def _remote_targets(part: StoredPart) -> list[tuple[str, ...]]:
    calls = [
        each[1:] for each in _rows(part, "module_calls", "package", "target_repo", "target_dir")
    ]
    return [*calls, *_rows(part, "unit_sources", "target_repo", "target_dir")]


def _reached(part: StoredPart, entered: set[str]) -> set[str]:
    """Return the folders, and those of the same repository that they call."""
    calls = _rows(part, "module_calls", "module_dir", "target_dir", "target_repo", "repo")
    found = set(entered)
    while more := {to for at, to, a, b in calls if a == b and at in found} - found:
        found |= more
    return found


def _rows(part: StoredPart, table: str, *columns: str) -> list[tuple[str, ...]]:
    """Return the rows in which none of the columns is null. A file lacks those that all are."""
    path = part.files.get(table)
    frame = pl.scan_parquet(path, glob=False) if path else None
    if frame is None or not set(columns) <= set(frame.collect_schema().names()):
        return []
    return frame.select(columns).drop_nulls().unique().collect().rows()
