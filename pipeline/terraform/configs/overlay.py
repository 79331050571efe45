"""A repository as it would be with some files replaced."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from pipeline.hcl.parser import encoded
from pipeline.hcl.syntax import Document
from pipeline.sources.tree import Entry, Tree, folder_of
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Problem, SourceFile


class EditedLoader(Loader):
    """Files that were not replaced are not parsed again."""

    def __init__(self, base: Loader, files: Mapping[str, Document]) -> None:
        super().__init__(_EditedTree(base.tree, files), base.remote)
        self._base = base
        self._edited = {path: SourceFile(base.tree.repo, path, new) for path, new in files.items()}

    def document(self, tree: Tree, path: str) -> SourceFile | Problem:
        if tree is not self.tree:
            return self._base.document(tree, path)
        return self._edited.get(path) or self._base.document(self._base.tree, path)


class _EditedTree(Tree):
    def __init__(self, base: Tree, files: Mapping[str, Document]) -> None:
        super().__init__(base.repo, ".")
        self._base, self._files = base, files

    def names(self, folder: str) -> Sequence[str]:
        added = [path.rpartition("/")[2] for path in self._files if folder_of(path) == folder]
        return sorted({*self._base.names(folder), *added})

    def read(self, path: str) -> bytes:
        return encoded(self._files[path].text) if path in self._files else self._base.read(path)

    def digest(self, path: str) -> str:
        return f"edited {path}" if path in self._files else self._base.digest(path)

    def paths(self) -> Sequence[str]:
        return self._base.paths()

    def link_target(self, path: str) -> str | None:
        return self._base.link_target(path)

    def resolve(self, path: str) -> str:
        return self._base.resolve(path)

    def below(self, folder: str) -> Sequence[str]:
        return self._base.below(folder)

    def is_folder(self, path: str) -> bool:
        return self._base.is_folder(path)

    def is_file(self, path: str) -> bool:
        return self._base.is_file(path)

    def overview(self, name: str, *arguments: str) -> Any:
        return self._base.overview(name, *arguments)

    def _list(self, folder: Entry) -> Mapping[str, Entry]:
        raise NotImplementedError("every public method is passed on")

    def _load(self, entry: Entry) -> bytes:
        raise NotImplementedError("every public method is passed on")
