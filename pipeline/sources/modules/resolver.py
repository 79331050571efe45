"""Finds the code that a module call's `source` names, for every command."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.config import Config
from pipeline.sources.modules.addresses import split_source, without_secrets
from pipeline.sources.modules.clones import Clones
from pipeline.sources.modules.installed import InstalledModules
from pipeline.sources.modules.mirror import mirrored_snapshots
from pipeline.sources.modules.policy import FetchError, fetch_policy
from pipeline.sources.modules.remote import (
    ModulePackage,
    ModuleRequest,
    Remote,
    RemoteModule,
    ResolvedModule,
    Supplier,
)
from pipeline.sources.snapshot import Snapshot, folder_version
from pipeline.sources.source import Source

if TYPE_CHECKING:
    from pipeline.sources.modules.cache import ModuleCache

NOT_FETCHED = (
    "the module is not audited and was not fetched: use --fetch-modules or --module-mirror"
)
_CACHE = "modules"
_OPEN_TREES = 256


@dataclass(frozen=True)
class OutsideModules:
    """Where to look for modules that are neither audited nor installed.

    What the `cache` lacks is downloaded only if it `fetches`.
    """

    mirrors: tuple[Path, ...] = ()
    data_dir: Path = Path()
    cache: ModuleCache | None = None
    fetches: bool = False

    @classmethod
    def of(cls, config: Config, audited: Iterable[Source]) -> OutsideModules:
        data_dir = config.data_dir.absolute()
        if not config.fetch_modules and not (data_dir / _CACHE).is_dir():
            return cls(config.module_mirrors, data_dir)
        from pipeline.sources.modules.cache import ModuleCache  # With HTTP, it is slow to import.

        # A server that hangs must cost only its call, and not the job that is waiting for it.
        policy = fetch_policy(config, audited)
        policy = replace(policy, timeout=min(policy.timeout, config.timeouts.evaluation / 2))
        cache = ModuleCache(data_dir / _CACHE, policy)
        return cls(config.module_mirrors, data_dir, cache, config.fetch_modules)

    def downloaded(self, source: str, version: str | None) -> ResolvedModule | str | None:
        """Return the module's copy in the cache, or why fetching it failed, or else None."""
        if self.cache is None:
            return None
        try:
            found = (self.cache.fetch if self.fetches else self.cache.find)(source, version)
        except FetchError as error:
            return f"the module was not fetched: {error.reason}"
        if found is None:
            return None
        package = ModulePackage(split_source(source).package, found.version, Supplier.CACHE)
        snapshot = Snapshot(str(package), folder=found.root, version=found.root.name)
        return ResolvedModule(snapshot, found.folder, package)

    @cached_property
    def mirrored(self) -> list[list[Snapshot]]:
        return [mirrored_snapshots(mirror, self.data_dir) for mirror in self.mirrors]


class ModuleResolver:
    """The remote modules of one run. It tries each `Supplier` in turn.

    `tree` opens a snapshot, or returns the tree that is open already. `installed` gives the modules
    that are installed in a folder.
    """

    def __init__(
        self,
        snapshots: Iterable[Snapshot],
        as_of: date | None = None,
        outside: OutsideModules | None = None,
    ) -> None:
        self.snapshots = {snapshot.repo: snapshot for snapshot in snapshots}
        self.tree = lru_cache(_OPEN_TREES)(Snapshot.tree)
        self._as_of, self._outside = as_of, outside or OutsideModules()
        self._clones = Clones(self.snapshots.values(), Supplier.AUDITED)
        self.installed = lru_cache(_OPEN_TREES)(InstalledModules)
        self._downloaded = cache(self._outside.downloaded)
        self._folder_version = cache(folder_version)

    def __reduce__(self) -> tuple[object, ...]:
        _ = self._outside.mirrored  # Listed once, so that every worker sees the same commits.
        return ModuleResolver, (list(self.snapshots.values()), self._as_of, self._outside)

    def remote_for(self, project: Path | None, day: date | None = None) -> Remote:
        """Return what `open_project` takes. The arguments are those of `locate`."""

        def remote(request: ModuleRequest) -> RemoteModule | str:
            if isinstance(found := self.locate(request, project, day), str):
                return found
            return RemoteModule(self.tree(found.snapshot), found.folder, found.package)

        return remote

    def locate(
        self, request: ModuleRequest, project: Path | None = None, day: date | None = None
    ) -> ResolvedModule | str:
        """Return where the module is, or why it is out of reach.

        `project` is the caller's folder on disk, if it has one, where modules may be installed.
        With a `day`, a clone's branches and releases are as they were when that ended.
        """
        request = request._replace(source=without_secrets(request.source))
        reasons = []
        for answer in self._answers(request, project, day):
            if isinstance(answer, ResolvedModule):
                return answer
            reasons += [answer] if answer else []
        return "; ".join(dict.fromkeys(reasons)) or NOT_FETCHED

    def state(self, request: ModuleRequest, project: Path | None) -> str:
        """Return a text that changes whenever the answer, or any file of its package, may have."""
        if isinstance(found := self.locate(request, project), str):
            return found
        snapshot, version = found.snapshot, found.snapshot.version
        if snapshot.folder and not version:
            version = self._folder_version(snapshot.folder, self._outside.data_dir)
        return repr((snapshot.repo, version, found.folder, found.package))

    def _answers(
        self, request: ModuleRequest, project: Path | None, day: date | None
    ) -> Iterator[ResolvedModule | str | None]:
        call = (request.source, request.version, day or self._as_of)
        for clones in self._audited(request.source):
            yield clones.locate(*call)
        if project:
            yield self.installed(project).locate(request)
        for clones in self._mirrors:
            yield clones.locate(*call)
        yield self._downloaded(request.source, request.version)

    def _audited(self, source: str) -> Iterable[Clones]:
        return [self._clones]

    @cached_property
    def _mirrors(self) -> list[Clones]:
        return [Clones(snapshots, Supplier.MIRROR) for snapshots in self._outside.mirrored]
