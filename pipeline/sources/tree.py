"""One read-only view of a repository's files, whether they are in a commit or a folder."""

from __future__ import annotations

import hashlib
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from typing import Any, Literal, NamedTuple, TypeVar, cast

from pipeline.files import decode_text

MAX_LINK_HOPS = 40
MAX_FILE_BYTES = 10 * 2**20
MAX_PATHS = 1_000_000
HIDDEN = frozenset({".git", ".terraform", ".terragrunt-cache", ".tfaudit"})


class Unreadable(Exception):
    """A path cannot be read. The message is the reason."""


class Missing(Unreadable):
    """There is no such file."""


class Unavailable(Unreadable):
    """The file exists, and a later attempt may be able to read it."""


class Entry(NamedTuple):
    """One name in a folder. `handle` is whatever its tree needs to find the content."""

    kind: Literal["file", "link", "folder", "submodule"]
    handle: str


_Look = TypeVar("_Look", bound=Callable[..., Any])
_OVERVIEWS: dict[str, Callable[..., Any]] = {}


def overview(look: _Look) -> _Look:
    """Mark a function of a tree and some strings that looks all over it for a small answer.

    Facts then depend on the answer's `repr`, and not on every file that it took to find it.
    """
    name = f"{look.__module__}.{look.__name__}"
    _OVERVIEWS[name] = look
    return cast(_Look, lambda tree, *arguments: tree.overview(name, *arguments))


class Tree(ABC):
    """The files of one repository at one revision.

    Paths are POSIX and relative to the repository; the top folder is `.`.

    Symlinks are resolved here, never by the operating system, so no path leaves the tree.
    Folders are listed only when asked for, so opening a tree costs next to nothing.
    """

    def __init__(self, repo: str, top: str) -> None:
        self.repo = repo
        self._entries: dict[str, Entry | None] = {".": Entry("folder", top)}
        self._listings: dict[str, Mapping[str, Entry]] = {}
        self._walks: dict[str, list[str]] = {}
        self._resolved: dict[str, str] = {}
        self._overviews: dict[tuple[str, ...], Any] = {}

    @abstractmethod
    def _list(self, folder: Entry) -> Mapping[str, Entry]:
        """Return what a folder holds, without the `HIDDEN` names."""

    @abstractmethod
    def _load(self, entry: Entry) -> bytes:
        """Return the content of a file, or the target of a symlink."""

    def _digest(self, entry: Entry) -> str:
        # Spelled as git spells it, so a folder and a commit can share parsed documents.
        data = self._load(entry)
        return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()

    def paths(self) -> Sequence[str]:
        """Return every file and symlink, sorted, without `.git/` and `.terraform/`."""
        return self._walk(".")

    def empty_folders(self) -> list[str]:
        """Return the outermost folders that show no files: what a missing mount leaves behind.

        A git submodule shows none, and a dotfile such as `.gitkeep` does not count.
        """
        shown = set()
        for path in self.paths():
            if not path.rpartition("/")[2].startswith("."):
                while path != "." and (path := folder_of(path)) not in shown:
                    shown.add(path)
        inner = (
            join(folder, name)
            for folder in shown
            for name, entry in self._listing(folder).items()
            if entry.kind in ("folder", "submodule")
        )
        return sorted({".", *inner} - shown)

    def link_target(self, path: str) -> str | None:
        """Return what the entry points at, if it is a symlink."""
        entry = self._entry(path)
        return decode_name(self._load(entry)) if entry and entry.kind == "link" else None

    def submodule_commit(self, path: str) -> str | None:
        """Return the commit that the entry pins, if it is a git submodule."""
        entry = self._entry(path)
        return entry.handle if entry and entry.kind == "submodule" else None

    def resolve(self, path: str) -> str:
        """Return the path with `..` and symlinks followed. It need not exist."""
        if path not in self._resolved:
            self._resolved[path] = self._follow(path)
        return self._resolved[path]

    def names(self, folder: str) -> Sequence[str]:
        """Return the files and symlinks directly in a folder, sorted."""
        listing = self._listing(self.resolve(folder))
        return sorted(name for name, entry in listing.items() if entry.kind != "folder")

    def below(self, folder: str) -> Sequence[str]:
        """Return the files and symlinks at any depth in a folder, relative to it."""
        return self._walk(self.resolve(folder))

    def is_folder(self, path: str) -> bool:
        entry = self._entry(self.resolve(path))
        return entry is not None and entry.kind == "folder"

    def is_file(self, path: str) -> bool:
        entry = self._entry(self.resolve(path))
        return entry is not None and entry.kind != "folder"

    def read(self, path: str) -> bytes:
        return self._load(self._file(path))

    def preload(self, paths: Iterable[str]) -> None:  # noqa: B027
        """Get ready to read these of its `paths()`, if reading them together is quicker."""

    def digest(self, path: str) -> str:
        """Return a text that changes whenever the content does."""
        return self._digest(self._file(path))

    def overview(self, name: str, *arguments: str) -> Any:
        """Return the answer of a function marked as an `overview`, worked out once."""
        if (key := (name, *arguments)) not in self._overviews:
            # Stored facts may name one that this process has had no other use for.
            import_module(name.rpartition(".")[0])
            self._overviews[key] = _OVERVIEWS[name](self, *arguments)
        return self._overviews[key]

    def _follow(self, path: str) -> str:
        if path.startswith("/"):
            raise Unreadable(f"{path} is outside the repository")
        done: list[str] = []
        pending, hops = path.split("/")[::-1], 0
        while pending:
            part = pending.pop()
            if part == "..":
                if not done:
                    raise Unreadable(f"{path} leads outside the repository")
                done.pop()
            elif part not in ("", "."):
                target = self.link_target("/".join([*done, part]))
                if target is None:
                    done.append(part)
                    continue
                if (hops := hops + 1) > MAX_LINK_HOPS:
                    raise Unreadable(f"{path} is a cycle of symlinks")
                if target.startswith("/"):
                    raise Unreadable(f"{path} is a symlink to outside the repository")
                pending.extend(target.split("/")[::-1])
        return "/".join(done) or "."

    def _entry(self, path: str) -> Entry | None:
        if path not in self._entries:
            folder, _, name = path.rpartition("/")
            self._entries[path] = self._listing(folder or ".").get(name)
        return self._entries[path]

    def _listing(self, folder: str) -> Mapping[str, Entry]:
        if folder not in self._listings:
            entry = self._entry(folder)
            if entry and entry.kind == "submodule":
                raise Unreadable(f"{folder} is a git submodule, which is not fetched")
            self._listings[folder] = self._list(entry) if entry and entry.kind == "folder" else {}
        return self._listings[folder]

    def _walk(self, folder: str) -> list[str]:
        if folder not in self._walks:
            found: list[str] = []
            pending, seen = [("", self._listing(folder))], 0
            while pending:
                prefix, listing = pending.pop()
                if (seen := seen + len(listing)) > MAX_PATHS:
                    raise Unreadable(f"the repository has more than {MAX_PATHS:,} paths")
                for name, entry in listing.items():
                    if entry.kind == "folder":
                        pending.append((f"{prefix}{name}/", self._list(entry)))
                        continue
                    found.append(path := prefix + name)
                    if folder == "." and entry.kind == "file":
                        # No symlink lies on the way, which spares looking for one.
                        self._entries[path], self._resolved[path] = entry, path
            self._walks[folder] = sorted(found)
        return self._walks[folder]

    def _file(self, path: str) -> Entry:
        real = self.resolve(path)
        entry = self._entry(real)
        if entry is None or entry.kind == "folder":
            linked = real != posixpath.normpath(path)
            raise Missing(f"symlink to {real}, which is no file" if linked else f"no file {path}")
        if entry.kind == "submodule":
            raise Unreadable(f"{real} is a git submodule, which is not fetched")
        return entry


class MemoryTree(Tree):
    """Files held in memory."""

    def __init__(
        self, files: Mapping[str, bytes], repo: str = "memory", links: Mapping[str, str] = {}
    ) -> None:
        super().__init__(repo, ".")
        self._contents = {**files, **{path: target.encode() for path, target in links.items()}}
        self._folders: dict[str, dict[str, Entry]] = {".": {}}
        for path in self._contents:
            entry = Entry("link" if path in links else "file", path)
            while path != ".":
                path, name = folder_of(path), path.rpartition("/")[2]
                listing = self._folders.setdefault(path, {})
                if name not in HIDDEN:
                    listing[name] = entry
                entry = Entry("folder", path)

    def _list(self, folder: Entry) -> Mapping[str, Entry]:
        return self._folders[folder.handle]

    def _load(self, entry: Entry) -> bytes:
        return self._contents[entry.handle]


def decode_name(name: bytes) -> str:
    r"""Return a file name as text.

    Bytes that are not UTF-8 are spelled `\xe9`, which tables and reports can hold.
    """
    return name.decode("utf-8", "backslashreplace")


def too_large(size: int) -> Unreadable:
    return Unreadable(f"the file has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}")


def join(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"


def text_or_empty(tree: Tree, path: str) -> str:
    """Return the text of a file that only gives a hint, and so may be missing or unreadable."""
    try:
        return decode_text(tree.read(path)) if tree.is_file(path) else ""
    except Unreadable:
        return ""


def folder_of(path: str) -> str:
    return path.rpartition("/")[0] or "."
