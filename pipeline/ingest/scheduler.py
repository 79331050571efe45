"""One ingest: fetch the sources, extract what changed in them, and publish the facts."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import polars as pl

from pipeline.analysis.settings import settings_for
from pipeline.config import Config, Timeouts
from pipeline.hcl.parser import use_cache
from pipeline.ingest.batches import Batch, Extracted, JobContext
from pipeline.ingest.caller_fixes import caller_fix_parts
from pipeline.ingest.extractor import Extractor, terraform_extractor
from pipeline.ingest.history.jobs import CommitBatch, Examined
from pipeline.ingest.history.mining import Mining, forget_history, forget_others, history_part_name
from pipeline.ingest.pool import READING, Failure, attempt, run_jobs
from pipeline.ingest.refresh import Refresh, part_name
from pipeline.ingest.state_claims import StateClaims
from pipeline.ingest.store import Frames, Store, StoredPart
from pipeline.sources.gather import gather_sources, remember_sources
from pipeline.sources.git import GitError
from pipeline.sources.modules.resolver import ModuleResolver, OutsideModules
from pipeline.sources.objects import objects_of
from pipeline.sources.snapshot import Snapshot, fetch_source, take_snapshot
from pipeline.sources.source import Source
from pipeline.sources.state_folder import StateFolder
from pipeline.sources.tree import Unreadable
from pipeline.watchdog import PastLimit, Watchdog, WorkLimits

T = TypeVar("T")

# Up to here, starting a worker takes longer than the work.
TINY_WORK_FILES = 100
_FETCHES_AT_ONCE = 8
# The second is for the root modules that turn out to claim the same state.
_ROUNDS = 2


class Progress(NamedTuple):
    """One step of an ingest.

    `repo` is through `stage`, as are `done` of `total` repositories. It failed if `error`.
    """

    stage: Literal["fetch", "extract"]
    done: int
    total: int
    repo: str
    error: str | None = None


def ingest_all(
    config: Config,
    sources: Sequence[str],
    data_dir: Path,
    *,
    jobs: int | None = None,
    history_since: date | None = None,
    as_of: date | None = None,
    progress: Callable[[Progress], None] | None = None,
    extractor: Extractor | None = None,
) -> None:
    """Leave the facts of exactly these sources in `data_dir`, for `store.last_ingest`.

    With no `sources`, those of the configuration. `history_since` None means no history. Raises
    `ConfigError` for a source that is wrongly written, and `OSError` if facts cannot be written.
    The caller holds the run lock.
    """
    report = progress or (lambda _: None)
    wanted = gather_sources(config, sources, data_dir)
    # Today's states say nothing of a day in the past.
    states = StateFolder.open(config.states) if config.states and not as_of else None
    snapshots = _snapshots(wanted, data_dir, config.timeouts.git, as_of, report)
    extractor = extractor or terraform_extractor(config)
    resolver = ModuleResolver(snapshots, as_of, OutsideModules.of(config, wanted))
    use_cache(data_dir.absolute() / "cache")
    store = Store(data_dir)
    claims = StateClaims(store, [source.name for source in wanted])
    for _ in range(_ROUNDS):
        context = JobContext(resolver, extractor, data_dir.absolute(), claims.known_to(states))
        ingest = _Ingest(config, context, store, report, history_since)
        ingest.run(jobs or _usable_cores())
        if states is None or not claims.update(ingest.parts):
            break
    both = (ingest.parts, ingest.histories)
    parts = [found[repo] for repo in sorted(ingest.parts) for found in both if repo in found]
    parts += caller_fix_parts(config, context, store, ingest.parts, jobs or _usable_cores())
    parts.append(store.save("repos", "", _repo_frames(snapshots, ingest.errors)))
    parts += [claims.save(states)] if states else []
    # The facts of a repository that failed are kept, unlisted, to spare work when it is back.
    spare = [name(source.name) for source in wanted for name in (part_name, history_part_name)]
    store.publish(parts, spare, extractor.digest, as_of, history_since)
    remember_sources(wanted, data_dir)
    forget_others(context.data_dir, [source.name for source in wanted])


def _snapshots(
    sources: Sequence[Source],
    data_dir: Path,
    timeout: float,
    as_of: date | None,
    report: Callable[[Progress], None],
) -> list[Snapshot]:
    objects_of.cache_clear()  # A clone may have been replaced since this process last read it.
    snapshots = []
    fetch = partial(fetch_source, data_dir=data_dir, timeout=timeout)
    # Unlike an executor's, these threads do not hold up the exit after Ctrl-C.
    with ThreadPool(_FETCHES_AT_ONCE) as threads:
        for done, source in enumerate(threads.imap_unordered(fetch, sources), 1):
            if source.was_repaired:
                Store(data_dir).forget(part_name(source.name))
                forget_history(data_dir, source.name)
            if snapshot := take_snapshot(source, data_dir, as_of):
                snapshots.append(snapshot)
            error = snapshot.error if snapshot else None
            report(Progress("fetch", done, len(sources), source.name, error))
    return sorted(snapshots, key=lambda snapshot: snapshot.repo)


@dataclass
class _Ingest:
    """Takes each readable repository either to one of `parts` or to one of `errors`.

    Its history is apart from that: what goes wrong there is recorded in the history's own facts.
    """

    config: Config
    context: JobContext
    store: Store
    report: Callable[[Progress], None]
    history_since: date | None
    parts: dict[str, StoredPart] = field(default_factory=dict)
    histories: dict[str, StoredPart] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    _open: dict[str, Refresh] = field(default_factory=dict)
    _mining: dict[str, Mining] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._readable = [s for s in self.context.resolver.snapshots.values() if not s.error]

    def run(self, jobs: int) -> None:
        plans = [self._batches_of(snapshot) for snapshot in self._readable]
        # The longest jobs first, so that none is left for the end, but a repository at a time,
        # so that only a few repositories' frames are in memory.
        plans = sorted(filter(None, plans), key=lambda plan: -plan[0].weight)
        queue: deque[Batch | CommitBatch] = deque(job for plan in plans for job in plan)
        queue += [job for snapshot in self._readable for job in self._commit_batches_of(snapshot)]
        is_tiny = sum(job.weight for job in queue) <= TINY_WORK_FILES
        limits = WorkLimits.of(self.config)
        for job, result in run_jobs(queue, self.context, jobs, limits, is_tiny=is_tiny):
            if isinstance(job, CommitBatch):
                queue.extendleft(self._receive_history(job, result))
            elif isinstance(result, Failure) and len(job.groups) > 1:
                queue.extendleft(job.singly())  # To find the one group that is to blame.
            elif job.repo in self._open:
                self._receive(job, result)

    def _commit_batches_of(self, snapshot: Snapshot) -> list[CommitBatch]:
        repo = snapshot.repo
        if self.history_since is None or snapshot.commit is None or repo in self.errors:
            return []
        settings = settings_for(self.config, repo)
        mining = Mining(self.context, self.store, snapshot, settings, self.history_since)
        if part := mining.current():
            self.histories[repo] = part
            return []
        if commit_batches := mining.plan():
            self._mining[repo] = mining
        else:
            self.histories[repo] = mining.finish()
        return commit_batches

    def _receive_history(
        self, job: CommitBatch, result: dict[str, Examined] | Failure
    ) -> list[CommitBatch]:
        """Returns the jobs that take its place, to find the one commit that is to blame."""
        if isinstance(result, Failure) and len(job.commits) > 1:
            return job.halves()
        mining = self._mining[job.repo]
        mining.add(job.given_up(result) if isinstance(result, Failure) else result)
        if mining.is_complete:
            self.histories[job.repo] = self._mining.pop(job.repo).finish()
        return []

    def _batches_of(self, snapshot: Snapshot) -> list[Batch]:
        """Return what the pool must do for one repository's code, the longest job first."""
        repo = snapshot.repo
        refresh = Refresh(self.context, self.store, snapshot, settings_for(self.config, repo))
        if part := refresh.current():
            self._close(repo, part)
            return []
        # This covers a whole repository, so a time that was lowered to suit one group is too short.
        seconds = max(self.config.timeouts.evaluation, Timeouts().evaluation)
        watchdog = Watchdog(WorkLimits(seconds, self.config.memory_limit), READING)
        batches = _guarded(lambda: watchdog.call(refresh.plan))
        if isinstance(batches, Failure):
            self._close(repo, batches)
            return []
        if batches:
            self._open[repo] = refresh
        else:
            self._close(repo, _guarded(refresh.finish))
        return sorted(batches, key=lambda batch: -batch.weight)

    def _receive(self, batch: Batch, result: Extracted | Failure) -> None:
        refresh = self._open[batch.repo]
        if isinstance(result, Failure):
            result = attempt(batch.given_up, refresh.tree, result)
        if isinstance(result, Failure):
            self._close(batch.repo, result)
            return
        refresh.add(result)
        if refresh.is_complete:
            self._close(batch.repo, _guarded(refresh.finish))

    def _close(self, repo: str, outcome: StoredPart | Failure) -> None:
        self._open.pop(repo, None)
        if isinstance(outcome, Failure):
            self.errors[repo] = outcome.reason
        else:
            self.parts[repo] = outcome
        done = len(self.parts) + len(self.errors)
        self.report(Progress("extract", done, len(self._readable), repo, self.errors.get(repo)))


def _guarded(step: Callable[[], T]) -> T | Failure:
    """Return the step's result, or its failure.

    A repository's trouble is its own. Trouble with the data directory stops the run.
    """
    try:
        return step()
    except (Unreadable, GitError, PastLimit) as error:
        return Failure(str(error))
    except OSError:
        raise
    except Exception as error:
        return Failure.of(error)


def _usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def _repo_frames(snapshots: Sequence[Snapshot], errors: dict[str, str]) -> Frames:
    repos = []
    for snapshot in snapshots:
        error = snapshot.error or errors.get(snapshot.repo)
        commit = None if error else snapshot.commit
        repos.append(
            {
                "repo": snapshot.repo,
                "commit_sha": commit and commit.sha,
                "status": "failed" if error else "ok",
                "error": error and error.encode(errors="backslashreplace").decode(),
                "committed_at": commit and commit.committed_at.replace(tzinfo=None),
                "web_url": snapshot.web_url,
                "forge": snapshot.forge,
                "path_prefix": None if snapshot.prefix == "." else snapshot.prefix,
            }
        )
    former = [{"repo": s.repo, "former_name": name} for s in snapshots for name in s.former_names]
    return {
        "repos": pl.DataFrame(repos, infer_schema_length=None),
        "repo_former_names": pl.DataFrame(former),
    }
