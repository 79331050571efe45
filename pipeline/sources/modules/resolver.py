"""Finds the code that a module call's `source` names, for every command. Nothing is fetched."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from pipeline.sources.commit import CommitTree
from pipeline.sources.git import GitError
from pipeline.sources.modules.addresses import ModuleAddress, parse_module_source
from pipeline.sources.modules.versions import select_version
from pipeline.sources.revisions import Ref, commit_as_of, end_of, find_commit, list_refs
from pipeline.sources.snapshot import Snapshot
from pipeline.sources.tree import Tree, Unreadable
from pipeline.urls import parse_url

_OPEN_TREES = 32


class ResolvedModule(NamedTuple):
    """A module's folder in a repository. `version` is a commit, or that of the snapshot."""

    repo: str
    version: str
    folder: str


class ModuleResolver:
    """The repositories of one run, by the addresses that modules may know them under."""

    def __init__(self, snapshots: Iterable[Snapshot], as_of: date | None = None) -> None:
        self.snapshots = {snapshot.repo: snapshot for snapshot in snapshots}
        self._as_of = as_of
        self._by_basename: dict[str, list[Snapshot]] = defaultdict(list)
        self._refs: dict[str, dict[str, Ref]] = {}
        self._resolved: dict[tuple[str, str | None, date | None], ResolvedModule | None] = {}
        self.tree = lru_cache(_OPEN_TREES)(self._open)
        for snapshot in self.snapshots.values():
            paths = [path for _, path in _places(snapshot)] + _names(snapshot)
            for basename in set(map(posixpath.basename, paths)):
                self._by_basename[basename].append(snapshot)

    def __reduce__(self) -> tuple[type[ModuleResolver], tuple[list[Snapshot], date | None]]:
        return ModuleResolver, (list(self.snapshots.values()), self._as_of)

    def remote(
        self, source: str, version: str | None, day: date | None = None
    ) -> tuple[Tree, str] | None:
        """Return the module's tree and folder. This is what `open_project` takes."""
        found = self.locate(source, version, day)
        return (self.tree(found.repo, found.version), found.folder) if found else None

    def locate(
        self, source: str, version: str | None, day: date | None = None
    ) -> ResolvedModule | None:
        """Return where the module is now or, given a `day`, where it was when that ended."""
        if (call := (source, version, day)) not in self._resolved:
            try:
                self._resolved[call] = self._locate(*call)
            except (GitError, Unreadable):
                self._resolved[call] = None
        return self._resolved[call]

    def _open(self, repo: str, version: str) -> Tree:
        snapshot = self.snapshots[repo]
        if version == snapshot.version or snapshot.git_dir is None:
            return snapshot.tree()
        return CommitTree(snapshot.git_dir, version, repo, snapshot.prefix)

    def _locate(
        self, source: str, constraints: str | None, day: date | None
    ) -> ResolvedModule | None:
        if (address := parse_module_source(source)) is None:
            return None
        if (snapshot := self._repository(address)) is None:
            return None
        if address.registry or address.ref not in (None, "HEAD"):
            version = self._commit(snapshot, address, constraints, day or self._as_of)
        elif day and snapshot.git_dir and snapshot.commit:
            commit = commit_as_of(snapshot.git_dir, snapshot.commit.sha, day)
            version = commit.sha if commit else None
        else:
            version = snapshot.version
        if not version:
            return None
        self.tree(snapshot.repo, version)  # Raises if that commit lacks the snapshot's folder.
        return ResolvedModule(
            snapshot.repo, version, posixpath.relpath(address.folder, snapshot.prefix)
        )

    def _repository(self, address: ModuleAddress) -> Snapshot | None:
        candidates = [
            snapshot
            for snapshot in self._by_basename.get(posixpath.basename(address.path), ())
            if snapshot.prefix == "." or f"{address.folder}/".startswith(f"{snapshot.prefix}/")
        ]
        matches = [s for s in candidates if _is_at(s, address)]
        matches = matches or [s for s in candidates if _is_named(s, address)]
        return matches[0] if len(matches) == 1 else None

    def _commit(
        self, snapshot: Snapshot, address: ModuleAddress, wanted: str | None, day: date | None
    ) -> str | None:
        if (git_dir := snapshot.git_dir) is None:
            return None
        if snapshot.repo not in self._refs:
            self._refs[snapshot.repo] = list_refs(git_dir)
        refs = self._refs[snapshot.repo]
        name = select_version(_tags(refs, day), wanted) if address.registry else address.ref
        if name is None:
            return None
        places = ("refs/tags/", "refs/heads/", "refs/remotes/origin/", "refs/", "")
        if full := next((place + name for place in places if place + name in refs), None):
            commit = find_commit(git_dir, refs[full].sha)
            if commit and day and not full.startswith("refs/tags/"):
                commit = commit_as_of(git_dir, commit.sha, day)
        else:
            commit = (
                find_commit(git_dir, name) if re.fullmatch(r"[0-9a-fA-F]{7,64}", name) else None
            )
        return commit.sha if commit else None


def _tags(refs: dict[str, Ref], day: date | None) -> list[str]:
    return [
        name.removeprefix("refs/tags/")
        for name, ref in refs.items()
        if name.startswith("refs/tags/") and not (day and ref.created > end_of(day))
    ]


def _places(snapshot: Snapshot) -> list[tuple[str, str]]:
    """Return the host and path of its origin, and of a `file://` URL for it."""
    origin, git_dir = snapshot.origin, snapshot.git_dir
    urls = [origin, git_dir and parse_url(git_dir.as_uri())]
    return [(url.host, url.path.lower()) for url in urls if url]


def _names(snapshot: Snapshot) -> list[str]:
    return [name.lower().replace("+", "/") for name in (snapshot.repo, *snapshot.former_names)]


def _is_at(snapshot: Snapshot, address: ModuleAddress) -> bool:
    places = _places(snapshot)
    return any(address.host in (None, host) and _same_path(path, address) for host, path in places)


def _is_named(snapshot: Snapshot, address: ModuleAddress) -> bool:
    """Return whether its name fits. One that repeats its path on another host does not."""
    hosted = [path for host, path in _places(snapshot) if host]
    return any(_same_path(name, address) for name in _names(snapshot) if name not in hosted)


def _same_path(path: str, address: ModuleAddress) -> bool:
    if address.host is None:  # A private registry's namespace may have subgroups below it.
        parts = path.split("/")
        return f"{parts[0]}/{parts[-1]}" == address.path
    return path == address.path
