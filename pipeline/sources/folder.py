"""The files of a folder, as they are on disk."""

from __future__ import annotations

import os
import stat
from collections.abc import Mapping
from pathlib import Path

from pipeline.sources.tree import (
    HIDDEN,
    MAX_FILE_BYTES,
    Entry,
    Tree,
    Unavailable,
    Unreadable,
    decode_name,
    too_large,
)


class FolderTree(Tree):
    """The files in a folder on disk.

    Each folder is listed once: make a new tree to see later changes.
    """

    def __init__(self, path: Path | str, repo: str) -> None:
        super().__init__(repo, os.fspath(path))
        self.path = Path(path)
        self._scans: dict[str, dict[str, Entry]] = {}

    def _list(self, folder: Entry) -> Mapping[str, Entry]:
        if folder.handle not in self._scans:
            try:
                with os.scandir(folder.handle) as items:
                    self._scans[folder.handle] = {
                        decode_name(os.fsencode(item.name)): _entry(item)
                        for item in items
                        if item.name not in HIDDEN
                    }
            except OSError as error:
                name = decode_name(os.fsencode(os.path.relpath(folder.handle, self.path)))
                raise Unavailable(f"folder {name} cannot be listed: {error.strerror}") from error
        return self._scans[folder.handle]

    def _load(self, entry: Entry) -> bytes:
        try:
            if entry.kind == "link":
                return os.fsencode(os.readlink(entry.handle))
            status = os.lstat(entry.handle)
            if not stat.S_ISREG(status.st_mode):
                raise Unreadable("it is a pipe, socket or device, not a regular file")
            if status.st_size > MAX_FILE_BYTES:
                raise too_large(status.st_size)
            with open(entry.handle, "rb") as file:
                return file.read()
        except OSError as error:
            raise Unavailable(error.strerror) from error


def _entry(item: os.DirEntry[str]) -> Entry:
    if item.is_symlink():
        return Entry("link", item.path)
    return Entry("folder" if item.is_dir() else "file", item.path)
