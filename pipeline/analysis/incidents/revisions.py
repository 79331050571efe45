"""A commit's folders and how they call each other, at the cost of only what it changed.

Everything is remembered by the sha of its git tree or blob, which neighbouring commits share.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from pipeline.analysis.documents import HISTORY_DOCUMENTS
from pipeline.analysis.incidents.outlines import BlockTexts, Outline, cut
from pipeline.analysis.project import open_project
from pipeline.analysis.settings import Settings
from pipeline.sources.commit import CommitTree
from pipeline.sources.modules.remote import Remote
from pipeline.sources.objects import objects_of
from pipeline.sources.tree import Entry, Unavailable, Unreadable, decode_name, folder_of, join
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.loader import CallSource, is_configuration, is_local_source
from pipeline.terraform.configs.mentions import computed_names
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.roots.layout import TERRAGRUNT_FILE, ancestors
from pipeline.terraform.roots.terragrunt import units as terragrunt

_SOURCE = re.compile(rb'source"?\s*[=:]\s*"(\.\.?(?:/[^"\n]*)?)"')
_DISTANT_PATH = re.compile(rb'\.\./[^"\n]*|dirname\([^\n]*')

Graph = Mapping[str, Set[str]]


class Mentions(NamedTuple):
    """A Terraform file's local module sources, and the names in other paths that lead out.

    It `computes` a source if that may be a local path, and is no literal.
    """

    sources: frozenset[str] = frozenset()
    reads: frozenset[str] = frozenset()
    computes: bool = False


class Folder(NamedTuple):
    path: str
    mentions: Mentions | None
    links: tuple[tuple[str, str], ...]
    terragrunt_files: tuple[tuple[str, str], ...]


class Revision:
    """One commit, from `prefix` down. Raises `Missing` if it has no such folder."""

    def __init__(
        self,
        git_dir: Path,
        sha: str,
        repo: str,
        prefix: str,
        settings: Settings,
        remote: Remote | None,
    ) -> None:
        self.tree = CommitTree(git_dir, sha, repo, prefix)
        self.project = open_project(
            self.tree, settings, remote, documents=HISTORY_DOCUMENTS, legacy=True
        )
        self.loader = self.project.loader
        self._git_dir = self.tree.git_dir
        top = objects_of(self._git_dir).get(f"{sha}:{'' if prefix == '.' else prefix}")
        if top is None:
            raise Unavailable(f"the files of {sha} are missing from the clone")
        self._top = top.sha
        self._outlines: dict[str, Outline] = {}

    def changed_since(self, earlier: Revision) -> list[str]:
        return list(_differences(self._git_dir, ".", earlier._top, self._top))

    def outline(self, folder: str) -> Outline:
        if folder not in self._outlines:
            blobs = tuple(self._blobs_in(folder))
            self._outlines[folder] = _outline(self._git_dir, blobs)
        return self._outlines[folder]

    def _blobs_in(self, folder: str) -> Iterator[tuple[str, bool]]:
        listing = _listing(self._git_dir, self._top)
        for name in () if folder == "." else folder.split("/"):
            listing = _listing(self._git_dir, _subfolder(listing.get(name)))
        for name, entry in listing.items():
            if is_configuration(name):
                if entry.kind == "file":
                    yield entry.handle, name.endswith(".json")
                elif (target := self._resolved(join(folder, name))) and self.tree.is_file(target):
                    yield self.tree.digest(target), name.endswith(".json")

    def _resolved(self, path: str) -> str | None:
        try:
            return self.tree.resolve(path)
        except Unavailable:
            raise
        except Unreadable:
            return None

    @cached_property
    def _folders(self) -> tuple[Folder, ...]:
        return _survey(self._git_dir, ".", self._top)

    @cached_property
    def links(self) -> dict[str, str]:
        """Each symlink's path, and the path that it names."""
        return dict(link for folder in self._folders for link in folder.links)

    @cached_property
    def modules(self) -> dict[str, Mentions]:
        found = {folder.path: folder.mentions for folder in self._folders if folder.mentions}
        for link, target in self.links.items():
            # What the target's neighbours mention is a superset, which costs only time.
            if is_configuration(posixpath.basename(link)):
                both = (found.get(folder_of(path), Mentions()) for path in (link, target))
                found[folder_of(link)] = _merged(both)
        return found

    @cached_property
    def units(self) -> dict[str, str | None]:
        """Each folder with a `terragrunt.hcl`, and the folder whose Terraform files it runs."""
        files = {f.path: f.terragrunt_files for f in self._folders if f.terragrunt_files}
        found = {}
        for folder, own in files.items():
            if any(name == TERRAGRUNT_FILE for name, _ in own):
                key = (folder, own, *(files.get(above) for above in ancestors(folder)))
                memo = _unit_memo(self._git_dir, key)
                if not memo:
                    memo.append(terragrunt.source_folder(self.loader, folder))
                found[folder] = memo[0]
        return found

    @cached_property
    def callees(self) -> Graph:
        """The folders that each folder calls. A Terragrunt unit counts as calling its source."""
        graph: dict[str, Set[str]] = {}
        for folder, mentions in self.modules.items():
            if mentions.sources:
                targets = _targets(folder, mentions.sources)
                graph[folder] = {self.links.get(t, t) for t in targets} if self.links else targets
            if mentions.computes:
                computed = self.loader.local_callees(self.loader.module(folder))
                graph[folder] = {*graph.get(folder, ()), *computed} - {folder}
        for unit, source in self.units.items():
            if source and source != unit:
                graph[unit] = {source}
        return graph

    @cached_property
    def callers(self) -> Graph:
        graph = defaultdict(set)
        for caller, callees in self.callees.items():
            for callee in callees:
                graph[callee].add(caller)
        return graph

    def target(self, folder: str, call: Declaration) -> str | None:
        """Return the folder that a module block names, unless it is remote or not known."""
        source = literal_string(call.meta.arguments.get("source"))
        if source is None and self.modules.get(folder, Mentions()).computes:
            module = self.loader.module(folder)
            own = module.calls.get(call.name)
            named = self.loader.source_of(module, own) if own else None
            source = named.source if isinstance(named, CallSource) else None
        if source is None or not is_local_source(source):
            return None
        path = posixpath.normpath(join(folder, source))
        return self.links.get(path, path)


def closure(graph: Graph, starts: Iterable[str]) -> set[str]:
    found = set(starts)
    waiting = list(found)
    while waiting:
        fresh = graph.get(waiting.pop(), frozenset()) - found
        found |= fresh
        waiting += fresh
    return found


def _subfolder(entry: Entry | None) -> str | None:
    return entry.handle if entry and entry.kind == "folder" else None


def _listing(git_dir: Path, sha: str | None) -> Mapping[str, Entry]:
    return objects_of(git_dir).folder(sha) if sha else {}


def _differences(git_dir: Path, folder: str, old: str | None, new: str | None) -> Iterator[str]:
    before, after = _listing(git_dir, old), _listing(git_dir, new)
    for name in sorted({name for name, _ in before.items() ^ after.items()}):
        entries = before.get(name), after.get(name)
        if any(entry and entry.kind != "folder" for entry in entries):
            yield join(folder, name)
        was, now = map(_subfolder, entries)
        if was or now:
            yield from _differences(git_dir, join(folder, name), was, now)


@lru_cache(maxsize=20_000)
def _survey(git_dir: Path, path: str, sha: str) -> tuple[Folder, ...]:
    below, mentions, links, terragrunt_files = [], [], [], []
    for name, entry in _listing(git_dir, sha).items():
        if entry.kind == "folder":
            below.append(_survey(git_dir, join(path, name), entry.handle))
        elif entry.kind == "link":
            target = decode_name(_content(git_dir, entry.handle))
            links.append((join(path, name), posixpath.normpath(join(path, target))))
        elif entry.kind == "file" and is_configuration(name):
            mentions.append(_mentions(git_dir, entry.handle))
        if name.endswith(".hcl") and not name.startswith("."):
            terragrunt_files.append((name, entry.handle))
    own = Folder(
        path, _merged(mentions) if mentions else None, tuple(links), tuple(terragrunt_files)
    )
    return (*([own] if any(own[1:]) else []), *chain.from_iterable(below))


def _content(git_dir: Path, sha: str) -> bytes:
    """Return a blob, or nothing if it cannot be read.

    That is reported where it matters, not for every commit beside it.
    """
    try:
        return objects_of(git_dir).blob(sha)
    except Unreadable:
        return b""


@lru_cache(maxsize=50_000)
def _mentions(git_dir: Path, sha: str) -> Mentions:
    data = _content(git_dir, sha)
    sources = frozenset(map(decode_name, _SOURCE.findall(data)))
    paths = (
        _DISTANT_PATH.findall(_SOURCE.sub(b"", data))
        if b"../" in data or b"dirname" in data
        else []
    )
    reads = frozenset(re.findall(r'[^/"\n]+', decode_name(b"\n".join(paths))))
    return Mentions(sources, reads, bool(computed_names(data)))


def _merged(files: Iterable[Mentions]) -> Mentions:
    sources, reads, computes = zip(*files, strict=True)
    return Mentions(frozenset().union(*sources), frozenset().union(*reads), any(computes))


@lru_cache(maxsize=10_000)
def _targets(folder: str, sources: frozenset[str]) -> frozenset[str]:
    return frozenset(posixpath.normpath(join(folder, source)) for source in sources) - {folder}


@lru_cache(maxsize=10_000)
def _unit_memo(git_dir: Path, files: object) -> list[str | None]:
    """Return room for the source of the unit that has these files in and above its folder."""
    return []


@lru_cache(maxsize=500)
def _outline(git_dir: Path, blobs: tuple[tuple[str, bool], ...]) -> Outline:
    return Outline([_pieces(git_dir, *blob) for blob in blobs])


@lru_cache(maxsize=4_000)
def _pieces(git_dir: Path, sha: str, is_json: bool) -> BlockTexts:
    return cut(objects_of(git_dir).blob(sha), is_json)
