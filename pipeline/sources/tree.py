"""One read-only view of a repository's files, whether they are in a commit or a folder."""

from __future__ import annotations

import hashlib
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property

MAX_LINK_HOPS = 40


class Unreadable(Exception):
    """A path cannot be read. The message is the reason."""


class Missing(Unreadable):
    """There is no such file."""


class Tree(ABC):
    """Paths are POSIX and relative to the repository; the top folder is `.`.

    Symlinks are resolved here, never by the operating system, so no path leaves the tree.
    """

    repo: str

    @abstractmethod
    def paths(self) -> Sequence[str]:
        """Every file and symlink, sorted, without `.git/` and `.terraform/`."""

    @abstractmethod
    def link_target(self, path: str) -> str | None:
        """What the entry points at, if it is a symlink."""

    @abstractmethod
    def _load(self, path: str) -> bytes:
        """The content of an existing, resolved path."""

    def _digest(self, path: str) -> str:
        return hashlib.sha1(self._load(path), usedforsecurity=False).hexdigest()

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {".": []}
        for path in self.paths():
            folder, _, name = path.rpartition("/")
            folders.setdefault(folder or ".", []).append(name)
            while (folder := folder.rpartition("/")[0]) and folder not in folders:
                folders[folder] = []
        return folders

    @cached_property
    def _files(self) -> frozenset[str]:
        return frozenset(self.paths())

    def resolve(self, path: str) -> str:
        """The path with `..` and symlinks followed. It need not exist."""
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

    def names(self, folder: str) -> Sequence[str]:
        """The files and symlinks directly in a folder, sorted."""
        return self._folders.get(self.resolve(folder), ())

    def below(self, folder: str) -> Sequence[str]:
        """The files and symlinks at any depth in a folder, relative to it."""
        real = self.resolve(folder)
        prefix = "" if real == "." else real + "/"
        return [path[len(prefix) :] for path in self.paths() if path.startswith(prefix)]

    def is_folder(self, path: str) -> bool:
        return self.resolve(path) in self._folders

    def is_file(self, path: str) -> bool:
        return self.resolve(path) in self._files

    def read(self, path: str) -> bytes:
        return self._load(self._existing(path))

    def digest(self, path: str) -> str:
        """Changes whenever the content does."""
        return self._digest(self._existing(path))

    def _existing(self, path: str) -> str:
        real = self.resolve(path)
        if real not in self._files:
            linked = real != posixpath.normpath(path)
            raise Missing(f"symlink to {real}, which is no file" if linked else f"no file {path}")
        return real


class MemoryTree(Tree):
    """Files held in memory."""

    def __init__(
        self, files: Mapping[str, bytes], repo: str = "memory", links: Mapping[str, str] = {}
    ) -> None:
        self.repo = repo
        self._contents = files
        self._links = links

    def paths(self) -> Sequence[str]:
        return sorted({*self._contents, *self._links})

    def link_target(self, path: str) -> str | None:
        return self._links.get(path)

    def _load(self, path: str) -> bytes:
        return self._contents[path]


def join(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"


def folder_of(path: str) -> str:
    return path.rpartition("/")[0] or "."
