"""The modules that `terraform init` has left in a project's `.terraform/modules` folders."""

from __future__ import annotations

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pipeline.files import decode_text
from pipeline.sources.folder import FolderTree
from pipeline.sources.modules.addresses import (
    package_identity,
    parse_module_source,
    split_source,
    without_secrets,
)
from pipeline.sources.modules.remote import ModulePackage, ModuleRequest, ResolvedModule, Supplier
from pipeline.sources.modules.versions import select_version
from pipeline.sources.snapshot import Snapshot
from pipeline.sources.tree import HIDDEN, Missing, Unreadable, join

_MODULES = ".terraform/modules"
_MANIFEST = "modules.json"
_ADVICE = "run terraform init, or use --fetch-modules"


class _Record(BaseModel):
    model_config = ConfigDict(defer_build=True)

    key: str = Field(alias="Key")
    source: str = Field("", alias="Source")
    version: str = Field("", alias="Version")
    folder: str = Field(alias="Dir")


class _Manifest(BaseModel):
    model_config = ConfigDict(defer_build=True)

    records: list[_Record] = Field([], alias="Modules")


class _Install(NamedTuple):
    """One remote call as `init` saw it. `root` and `caller` are relative to the project."""

    root: str
    caller: str | None
    name: str
    source: str
    version: str
    download: str
    folder: str


class InstalledModules:
    """The downloads in one folder's root modules. A record counts only if it fits today's call."""

    def __init__(self, top: Path) -> None:
        self._top = top.resolve()

    def locate(self, request: ModuleRequest) -> ResolvedModule | str | None:
        """Return where the module is installed, or why its record is of no use, or else None."""
        by_folder, broken = self._index
        installs = by_folder.get(request.folder, [])
        own = [i for i in installs if (i.caller, i.name) == (request.folder, request.name)]
        fitting = [i for i in own if _fits(i, request)] or [
            i for i in installs if _fits(i, request)
        ]
        if len(versions := sorted({install.version for install in fitting})) > 1:
            return f"the module is installed at several versions: {', '.join(versions)}"
        for install in fitting:
            if found := self._resolved(install, request):
                return found
        if fitting:
            return f"{join(fitting[0].root, _MODULES)} lacks the module's files: {_ADVICE}"
        if own:
            place = join(own[0].root, _MODULES)
            return f"{place} has another source or version of the module: {_ADVICE}"
        return broken.get(request.folder)

    @property
    def roots(self) -> set[str]:
        """The root modules that have downloads."""
        return {install.root for install in self._index[0].get(None, ())}

    def reinstalled_since(self, earlier: InstalledModules) -> set[str]:
        """Return the root modules that have downloads in both, and different ones.

        `init -upgrade` changes them without any edit to the code.
        """
        both = set() if earlier is self else self.roots & earlier.roots
        return {root for root in both if self._downloads(root) != earlier._downloads(root)}

    def _downloads(self, root: str) -> dict[str, str]:
        tree = FolderTree(self._top / root / _MODULES, root)
        digests = {}
        for path in tree.paths():
            with suppress(Unreadable):
                digests[path] = tree.digest(path) if path != _MANIFEST else ""
        return digests

    def _resolved(self, install: _Install, request: ModuleRequest) -> ResolvedModule | None:
        place = join(install.root, f"{_MODULES}/{install.download}")
        if not self._is_own_folder(place):
            return None
        parts = split_source(request.source)
        package = ModulePackage(
            parts.package, install.version or parts.ref, Supplier.INSTALLED, place
        )
        snapshot = Snapshot(str(package), folder=self._top / place)
        return ResolvedModule(snapshot, install.folder, package)

    def _is_own_folder(self, place: str) -> bool:
        """Return whether it is a folder that no symlink puts outside the project."""
        path = self._top / place
        return os.path.isdir(path) and Path(os.path.realpath(path)).is_relative_to(self._top)

    @cached_property
    def _index(self) -> tuple[dict[str | None, list[_Install]], dict[str | None, str]]:
        """The installs that the calls in each folder may use, and each root's unusable manifest.

        A call from outside the project, whose folder is None, may use any.
        """
        by_folder: dict[str | None, list[_Install]] = defaultdict(list)
        broken: dict[str | None, str] = {}
        for root in self._initialised_roots():
            try:
                records = self._records(root)
            except Unreadable as error:
                broken[root] = f"{join(root, _MODULES)}/{_MANIFEST} cannot be read: {error}"
                continue
            folders = {each.key: _normal(join(root, each.folder)) for each in records} | {"": root}
            installs = list(_installs(root, records, folders))
            for folder in {None, *folders.values()}:
                by_folder[folder] += installs
        return by_folder, broken

    def _initialised_roots(self) -> Iterator[str]:
        for path, folders, _ in os.walk(self._top):
            if ".terraform" in folders:
                root = Path(path).relative_to(self._top).as_posix()
                if self._is_own_folder(join(root, _MODULES)):
                    yield root
            folders[:] = sorted(set(folders) - HIDDEN)

    def _records(self, root: str) -> list[_Record]:
        try:
            content = FolderTree(self._top / root / _MODULES, root).read(_MANIFEST)
            return _Manifest.model_validate_json(decode_text(content)).records
        except Missing:
            return []
        except ValidationError as error:
            first = error.errors()[0]
            raise Unreadable(" ".join([*map(str, first["loc"]), first["msg"]])) from None


def _installs(root: str, records: list[_Record], folders: dict[str, str]) -> Iterator[_Install]:
    for record in records:
        inside = _normal(record.folder)
        if inside.startswith(f"{_MODULES}/") and not record.source.startswith("."):
            download, _, folder = inside.removeprefix(f"{_MODULES}/").partition("/")
            parent, _, name = record.key.rpartition(".")
            call = (folders.get(parent), name, without_secrets(record.source), record.version)
            yield _Install(root, *call, download, folder or ".")


def _normal(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _fits(install: _Install, request: ModuleRequest) -> bool:
    old, new = install.source, request.source
    if package_identity(old) != package_identity(new):
        return False
    if split_source(old).folder != split_source(new).folder:
        return False
    is_versioned = (address := parse_module_source(new)) is not None and address.registry
    return not is_versioned or select_version([install.version], request.version) is not None
