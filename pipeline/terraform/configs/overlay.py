"""Repositories as they would be with some files replaced."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pipeline.hcl.parser import encoded
from pipeline.hcl.syntax import Document
from pipeline.sources.modules.remote import ModuleRequest, RemoteModule
from pipeline.sources.tree import Entry, Tree, folder_of
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Problem, SourceFile


class RepoPath(NamedTuple):
    """A file in one of several repositories."""

    repo: str
    path: str


class EditedLoader(Loader):
    """A loader that sees `files` in place of what `base` has. Others are not parsed again.

    A module from another repository has that repository's files replaced, whichever revision the
    call names. One that names the loader's own repository by a remote source is a release, and
    stays as it is.
    """

    def __init__(self, base: Loader, files: Mapping[RepoPath, Document]) -> None:
        self._base, self._replaced = base, files
        self._overlays: dict[Tree, _EditedTree] = {}
        self._originals: dict[Tree, Tree] = {}
        self._edited = {at: SourceFile(at.repo, at.path, new) for at, new in files.items()}
        remote = self._remote if base.remote else None
        super().__init__(self._overlay(base.tree), remote, compute=base.compute)

    def document(self, tree: Tree, path: str) -> SourceFile | Problem:
        if (original := self._originals.get(tree)) is None:
            return self._base.document(tree, path)
        return self._edited.get(RepoPath(tree.repo, path)) or self._base.document(original, path)

    def _overlay(self, tree: Tree) -> Tree:
        if tree not in self._overlays:
            files = {at.path: new for at, new in self._replaced.items() if at.repo == tree.repo}
            self._overlays[tree] = _EditedTree(tree, files)
            self._originals[self._overlays[tree]] = tree
        return self._overlays[tree]

    def _remote(self, request: ModuleRequest) -> RemoteModule | str:
        assert self._base.remote
        if isinstance(found := self._base.remote(request), str):
            return found
        tree = found.tree
        is_edited = tree.repo != self.tree.repo and any(at.repo == tree.repo for at in self._edited)
        return found._replace(tree=self._overlay(tree)) if is_edited else found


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
