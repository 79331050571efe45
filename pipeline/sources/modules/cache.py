"""The modules that `--fetch-modules` has downloaded.

`packages/` holds their files, and `sources/` a record of what each source last came to.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from pipeline.files import write_json
from pipeline.sources.folder import FolderTree
from pipeline.sources.modules.downloads import Downloader, StoredPackage
from pipeline.sources.modules.hosts import Hosts
from pipeline.sources.modules.packages import GitPackage, Package, RegistryPackage, parse_package
from pipeline.sources.modules.policy import FetchError, FetchPolicy, fetch_policy
from pipeline.sources.modules.registry import Registries
from pipeline.sources.modules.versions import exact_version
from pipeline.sources.tree import Unreadable, join

__all__ = ["CachedModule", "FetchError", "FetchPolicy", "ModuleCache", "fetch_policy"]

_log = logging.getLogger(__name__)


class CachedModule(NamedTuple):
    """A module's `folder` in a package, whose files at `root` never change.

    `version` is a registry's version or a git commit. An archive has none.
    """

    root: Path
    folder: str
    version: str | None


class _Record(NamedTuple):
    """A source's last copy, the `run` that last asked for it, and the `failure` if that failed."""

    stored: StoredPackage | None = None
    run: str | None = None
    failure: str | None = None


class ModuleCache:
    """The cache as one run sees it. Copies in other processes belong to the same run."""

    def __init__(self, folder: Path, policy: FetchPolicy, run: str | None = None) -> None:
        self.folder, self.policy = folder.absolute(), policy
        self._store = self.folder / "packages"
        self._run = run or os.urandom(8).hex()
        self._hosts = Hosts(policy)
        self._registries = Registries(self._hosts)

    def __reduce__(self) -> tuple[type[ModuleCache], tuple[Path, FetchPolicy, str]]:
        return ModuleCache, (self.folder, self.policy, self._run)

    def find(self, source: str, version: str | None) -> CachedModule | None:
        """Return the copy that `fetch` last gave for the call. No server is asked."""
        try:
            package, folder = parse_package(source, version)
            stored = self._read(package).stored
            return stored and self._module(stored, folder)
        except FetchError:
            return None

    def fetch(self, source: str, version: str | None) -> CachedModule:
        """Return the module as it is now, or raise FetchError.

        An exact version is fetched once ever, and a moving one once a run. If that fails, its last
        copy is used, with a warning.
        """
        package, folder = parse_package(source, version)
        if not self._is_settled(record := self._read(package)):
            try:
                with self._workplace(package) as scratch:
                    if not self._is_settled(record := self._read(package)):
                        record = self._refresh(package, record.stored, scratch)
            except OSError as error:
                problem = f"the module cache {self.folder} cannot be written: {error.strerror}"
                record = _fall_back(package, record.stored, problem)
        if record.stored is None:
            raise FetchError(record.failure)
        return self._module(record.stored, folder)

    def _is_settled(self, record: _Record) -> bool:
        return record.run == self._run or (record.stored is not None and record.stored.is_exact)

    def _refresh(self, package: Package, last: StoredPackage | None, scratch: Path) -> _Record:
        downloader = Downloader(self._hosts, self._store, scratch)
        _log.info("Fetching %s", _shown(package))
        try:
            if isinstance(package, RegistryPackage):
                record = _Record(self._from_registry(package, downloader))
            else:
                record = _Record(downloader.download(package))
        except FetchError as error:
            record = _fall_back(package, last, self._registries.without_tokens(error.reason))
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or "it has a name that is not valid"
            record = _fall_back(package, last, f"the package cannot be stored: {cause}")
        write_json(self._record_path(package), record._replace(run=self._run))
        return record

    def _from_registry(self, package: RegistryPackage, downloader: Downloader) -> StoredPackage:
        version = self._registries.choose_version(package)
        pinned = package._replace(constraints=version)
        if (stored := self._read(pinned).stored) is None:
            stored = downloader.follow(*self._registries.locate(package, version))
            stored = stored._replace(version=version, is_exact=True)
            write_json(self._record_path(pinned), _Record(stored))
        return stored._replace(is_exact=exact_version(package.constraints) is not None)

    def _module(self, stored: StoredPackage, folder: str) -> CachedModule:
        root = self._store / stored.name
        tree, found = FolderTree(root, stored.name), "."
        wanted = [part for part in f"{stored.folder}/{folder}".split("/") if part != "."]
        try:
            for part in wanted:
                # A forge's archive has all in one folder, whose name `*` stands for.
                names = os.listdir(root / found) if "*" in part else []
                matches = [name for name in names if fnmatchcase(name, part)]
                path = join(found, matches[0] if len(matches) == 1 else part)
                if not tree.is_folder(found := tree.resolve(path)):
                    link = f": {path} leads to {found}" if found != path else ""
                    raise FetchError(f"the package has no folder {'/'.join(wanted)}{link}")
        except (Unreadable, OSError) as error:
            raise FetchError(f"{'/'.join(wanted)} in the package cannot be read: {error}") from None
        return CachedModule(root, found, stored.version)

    def _read(self, package: Package) -> _Record:
        """Return the source's record, or an empty one if that or its files are lost."""
        try:
            stored, run, failure = json.loads(self._record_path(package).read_bytes())
            record = _Record(stored and StoredPackage(*stored), run, failure)
            if record.stored is None or (self._store / record.stored.name).is_dir():
                return record
        except (OSError, ValueError, TypeError):
            pass
        return _Record()

    def _record_path(self, package: Package) -> Path:
        match package:
            case RegistryPackage(constraints=constraints):
                key = [str(package).lower(), exact_version(constraints) or constraints or ""]
            case GitPackage(ref=ref, shallow=shallow):
                key = [str(package), ref or "", str(shallow)]
            case _:
                key = [package.url, package.archive or "", package.checksum or ""]
        return self.folder / "sources" / f"{_digest(*key)}.json"

    @contextmanager
    def _workplace(self, package: Package) -> Iterator[Path]:
        """Yield an empty folder, once nobody else is fetching any version of the package."""
        scratch = self.folder / "partial" / _digest(str(package).lower())
        scratch.parent.mkdir(parents=True, exist_ok=True)
        with scratch.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            shutil.rmtree(scratch, ignore_errors=True)  # What a killed process left.
            scratch.mkdir(mode=0o700)
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)


def _fall_back(package: Package, last: StoredPackage | None, failure: str) -> _Record:
    if last is not None:
        copy = f"the last copy ({last.version})" if last.version else "the last copy"
        _log.warning("warning: using %s of %s: %s", copy, _shown(package), failure)
    return _Record(last, failure=failure)


def _shown(package: Package) -> str:
    match package:
        case RegistryPackage(constraints=str(wanted)) | GitPackage(ref=str(wanted)):
            return f"{package} {wanted}"
    return str(package)


def _digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
