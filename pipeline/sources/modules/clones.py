"""Finds a module among git clones: the audited repositories, or those of a mirror."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from pathlib import Path

from pipeline.sources.git import GitError
from pipeline.sources.modules.addresses import ModuleAddress, parse_module_source, split_source
from pipeline.sources.modules.remote import ModulePackage, ResolvedModule, Supplier
from pipeline.sources.modules.versions import exact_version, select_version
from pipeline.sources.revisions import Commit, Ref, commit_as_of, end_of, find_commit, list_refs
from pipeline.sources.snapshot import Snapshot
from pipeline.sources.tree import Unreadable
from pipeline.urls import parse_url

_REF_PREFIXES = ("refs/tags/", "refs/heads/", "refs/remotes/origin/", "refs/", "")


class Clones:
    """Repositories, by the addresses that modules may know them under."""

    def __init__(self, snapshots: Iterable[Snapshot], supplier: Supplier) -> None:
        self._supplier = supplier
        self._by_basename: dict[str, list[Snapshot]] = defaultdict(list)
        self._refs: dict[Path, dict[str, Ref]] = {}
        self._found: dict[tuple[str, str | None, date | None], ResolvedModule | str | None] = {}
        for snapshot in snapshots:
            paths = [path for _, path in _places(snapshot)] + _names(snapshot)
            for basename in set(map(posixpath.basename, paths)):
                self._by_basename[basename].append(snapshot)

    def locate(
        self, source: str, version: str | None, day: date | None
    ) -> ResolvedModule | str | None:
        """Return where the module is now or, given a `day`, where it was when that ended.

        A text says why the repository that matches cannot supply it. None says that none matches.
        """
        if (call := (source, version, day)) not in self._found:
            self._found[call] = self._locate(*call)
        return self._found[call]

    def _locate(
        self, source: str, constraints: str | None, day: date | None
    ) -> ResolvedModule | str | None:
        address = parse_module_source(source)
        if address is None or not (matches := self._matches(address)):
            return None
        is_audited = self._supplier is Supplier.AUDITED
        if len(matches) > 1:
            kind = "audited repositories" if is_audited else "clones in the module mirror"
            names = ", ".join(snapshot.repo for snapshot in matches)
            return f"the module's source matches {len(matches)} {kind}: {names}"
        clone = f"{'the audited repository' if is_audited else 'the mirror of'} {matches[0].repo}"
        try:
            snapshot, version = self._revision(matches[0], address, constraints, day)
            snapshot.tree()  # Raises if that commit lacks the snapshot's folder.
        except _Lacks as lack:
            return f"{clone} has no {lack}"
        except (GitError, Unreadable) as error:
            return f"{clone} cannot be read: {error}"
        package = ModulePackage(split_source(source).package, version, self._supplier)
        if not is_audited:
            label = package._replace(version=version or address.ref)
            snapshot = replace(snapshot, repo=str(label))
        return ResolvedModule(snapshot, posixpath.relpath(address.folder, snapshot.prefix), package)

    def _matches(self, address: ModuleAddress) -> list[Snapshot]:
        candidates = [
            snapshot
            for snapshot in self._by_basename.get(posixpath.basename(address.path), ())
            if snapshot.prefix == "." or f"{address.folder}/".startswith(f"{snapshot.prefix}/")
        ]
        matches = [s for s in candidates if _is_at(s, address)]
        return matches or [s for s in candidates if _is_named(s, address)]

    def _revision(
        self, snapshot: Snapshot, address: ModuleAddress, constraints: str | None, day: date | None
    ) -> tuple[Snapshot, str | None]:
        """Return the state of the repository that the call names, and its version if it has one."""
        git_dir, version = snapshot.git_dir, None
        if not snapshot.version:
            raise Unreadable(snapshot.error or "it is empty")
        if address.registry or address.ref not in (None, "HEAD"):
            if git_dir is None:
                raise _Lacks(f"git history, and so no {_wanted(address, constraints)}")
            commit, version = self._commit(git_dir, address, constraints, day)
        elif day and git_dir and snapshot.commit:
            commit = commit_as_of(git_dir, snapshot.commit.sha, day)
        else:
            return snapshot, None
        if commit is None:
            raise _Lacks(_wanted(address, constraints) + (f" as of {day}" if day else ""))
        return replace(snapshot, folder=None, commit=commit, version=commit.sha), version

    def _commit(
        self, git_dir: Path, address: ModuleAddress, constraints: str | None, day: date | None
    ) -> tuple[Commit | None, str | None]:
        if git_dir not in self._refs:
            self._refs[git_dir] = list_refs(git_dir)
        refs = self._refs[git_dir]
        # A version that is named exactly is the same code whenever it was tagged.
        tags = _tags(refs, None if exact_version(constraints) else day)
        name = select_version(tags, constraints) if address.registry else address.ref
        if name is None:
            return None, None
        if full := next((start + name for start in _REF_PREFIXES if start + name in refs), None):
            commit = find_commit(git_dir, refs[full].sha)
            if full.startswith("refs/tags/"):
                tag = full.removeprefix("refs/tags/")
                return commit, tag.removeprefix("v") if address.registry else tag
            return commit_as_of(git_dir, commit.sha, day) if commit and day else commit, None
        commit = find_commit(git_dir, name) if re.fullmatch(r"[0-9a-fA-F]{7,64}", name) else None
        return commit, commit.sha if commit else None


class _Lacks(Exception):
    """The clone does not have what the message names."""


def _wanted(address: ModuleAddress, constraints: str | None) -> str:
    if address.registry:
        return f"tag for version {constraints}" if constraints else "tag of a release"
    return f"ref {address.ref}" if address.ref else "commit"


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
