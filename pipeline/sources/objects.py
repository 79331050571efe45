"""Reading a repository's objects through one long-lived `git cat-file`."""

from __future__ import annotations

import contextlib
import re
import subprocess
import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.sources.git import start_git
from pipeline.sources.seal import break_seal
from pipeline.sources.tree import (
    HIDDEN,
    MAX_FILE_BYTES,
    Entry,
    Unavailable,
    Unreadable,
    decode_name,
    too_large,
)

_OPEN_REPOSITORIES = 8
_CACHED_FOLDERS = 20_000
_PRELOADED_BYTES = 100 * 2**20
_PRELOADED_FILE_BYTES = 2**20
# Their names must fit in a pipe, since no answer is read until all are written.
_ASKED_AT_ONCE = 100
# By the length of an object's name: SHA-1 or SHA-256.
_TREE_ENTRY = {
    size * 2: re.compile(rb"(\d+) ([^\0]*)\0(.{%d})" % size, re.DOTALL) for size in (20, 32)
}
_NOT_LISTED = HIDDEN | {"", ".", ".."}


class GitObject(NamedTuple):
    sha: str
    data: bytes


class Objects:
    """The objects of one git repository.

    Folders are cached by sha, so neighbouring commits share all that they have in common.
    """

    def __init__(self, git_dir: Path) -> None:
        self._git_dir = git_dir
        self._git: Any = None
        self._lock = threading.Lock()
        self._folders: OrderedDict[str, Mapping[str, Entry]] = OrderedDict()
        self._blobs: dict[str, bytes] = {}
        self._room = _PRELOADED_BYTES

    def get(self, name: str, limit: int | None = None) -> GitObject | None:
        """Return the object that a sha or a revision names; None if the repository lacks it."""
        return None if "\n" in name else self._get_all([name], limit)[0]

    def _get_all(self, names: Sequence[str], limit: int | None) -> list[GitObject | None]:
        with self._lock:
            if self._git is None:
                self._git = start_git(self._git_dir, "cat-file", "--batch", istream=subprocess.PIPE)
                # Nothing reads its warnings, and a full pipe would stall it.
                threading.Thread(target=_drain, args=[self._git.stderr], daemon=True).start()
            try:
                self._git.proc.stdin.write("\n".join([*names, ""]).encode(errors="surrogateescape"))
                self._git.proc.stdin.flush()
                return [self._receive(limit) for _ in names]
            except (BrokenPipeError, EOFError):
                # Git exits when a partial clone lacks the object, or the object is damaged.
                break_seal(self._git_dir)
                self._close()
                return [None] * len(names)
            except BaseException:
                self._close()
                raise

    def _receive(self, limit: int | None) -> GitObject | None:
        process = self._git.proc
        header = process.stdout.readline().split()
        if not header:
            raise EOFError
        if not header[-1].isdigit():
            return None
        size = int(header[-1])
        if limit is not None and size > limit:
            raise too_large(size)
        data = process.stdout.read(size)
        if not process.stdout.read(1):
            raise EOFError
        return GitObject(header[0].decode(), data)

    def _close(self) -> None:
        self._git.proc.kill()
        self._git = None

    def preload(self, shas: Iterable[str]) -> None:
        """Keep these blobs in memory, as far as there is room.

        Asking for many at once spares each the wait for git. Faults show when a blob is read.
        """
        wanted = [sha for sha in dict.fromkeys(shas) if sha not in self._blobs]
        for start in range(0, len(wanted), _ASKED_AT_ONCE):
            with contextlib.suppress(Unreadable):
                answers = self._get_all(
                    wanted[start : start + _ASKED_AT_ONCE], _PRELOADED_FILE_BYTES
                )
                for sha, data in filter(None, answers):
                    if len(data) > self._room:
                        return
                    self._blobs[sha] = data
                    self._room -= len(data)

    def blob(self, sha: str) -> bytes:
        if sha in self._blobs:
            return self._blobs[sha]
        if (found := self.get(sha, MAX_FILE_BYTES)) is None:
            break_seal(self._git_dir)
            raise Unavailable("its content is missing from the clone")
        return found.data

    def folder(self, sha: str) -> Mapping[str, Entry]:
        if (listing := self._folders.get(sha)) is None:
            if (found := self.get(sha)) is None:
                break_seal(self._git_dir)
                raise Unavailable(f"a folder (tree {sha}) is missing from the clone")
            listing = self._folders[sha] = _parse_tree(found)
            if len(self._folders) > _CACHED_FOLDERS:
                self._folders.popitem(last=False)
        self._folders.move_to_end(sha)
        return listing


@lru_cache(maxsize=_OPEN_REPOSITORIES)
def objects_of(git_dir: Path) -> Objects:
    """Return a repository's objects.

    Ask each time and keep no reference: that is what bounds the number of git processes.
    """
    return Objects(git_dir)


def _drain(stream: Any) -> None:
    with contextlib.suppress(OSError, ValueError):
        while stream.raw.read(4096):
            pass


def _parse_tree(tree: GitObject) -> dict[str, Entry]:
    listing = {}
    for mode, raw_name, sha in _TREE_ENTRY[len(tree.sha)].findall(tree.data):
        name = decode_name(raw_name)
        if name in _NOT_LISTED or "/" in name:
            continue
        match mode:
            case b"40000" | b"040000":
                listing[name] = Entry("folder", sha.hex())
            case b"120000":
                listing[name] = Entry("link", sha.hex())
            case b"160000":
                listing[name] = Entry("submodule", sha.hex())
            case _:
                listing[name] = Entry("file", sha.hex())
    return listing
