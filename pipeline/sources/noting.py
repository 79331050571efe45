"""A view of a tree that notes which files are read through it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pipeline.sources.tree import Entry, Tree


class NotingTree(Tree):
    """The files of another tree. `noted` collects those whose content or presence is asked for."""

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree.repo, ".")
        self._tree = tree
        # What either tree has looked up holds for both.
        self._entries, self._listings, self._resolved = (
            tree._entries,
            tree._listings,
            tree._resolved,
        )
        self._noted: set[str] = set()

    @contextmanager
    def noted(self) -> Iterator[set[str]]:
        """Yield a set that gains each path read within the block, with symlinks resolved."""
        self._noted = set()
        try:
            yield self._noted
        finally:
            self._noted = set()

    def paths(self) -> Sequence[str]:
        return self._tree.paths()

    def overview(self, name: str, *arguments: str) -> Any:
        return self._tree.overview(name, *arguments)

    def is_file(self, path: str) -> bool:
        self._noted.add(self.resolve(path))
        return super().is_file(path)

    def _file(self, path: str) -> Entry:
        self._noted.add(self.resolve(path))
        return super()._file(path)

    def _list(self, folder: Entry) -> Mapping[str, Entry]:
        return self._tree._list(folder)

    def _load(self, entry: Entry) -> bytes:
        return self._tree._load(entry)

    def _digest(self, entry: Entry) -> str:
        return self._tree._digest(entry)
