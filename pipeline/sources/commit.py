"""The files of one commit, read without checking anything out."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from pipeline.sources.git import find_git_dir
from pipeline.sources.objects import objects_of
from pipeline.sources.tree import Entry, Missing, Tree, Unreadable


class CommitTree(Tree):
    """The files of one commit, or of a tree such as `git write-tree` makes of the index.

    `git_dir` may also be a checkout. With `prefix`, that folder is the top of the tree.

    Raises `Unreadable` if there is no such revision, and `Missing` if it has no such folder.
    """

    def __init__(self, git_dir: Path | str, revision: str, repo: str, prefix: str = ".") -> None:
        path = Path(git_dir).absolute()
        located = (path, ".") if path.name == ".git" else path.is_dir() and find_git_dir(path)
        if not located:
            raise Unreadable(f"{git_dir} is not a git repository")
        self.git_dir = located[0]
        objects = objects_of(self.git_dir)
        if commit := objects.get(f"{revision}^{{commit}}"):
            self.sha = commit.sha
            top = commit.data[len(b"tree ") : commit.data.index(b"\n")].decode()
        elif tree := objects.get(f"{revision}^{{tree}}"):
            self.sha = top = tree.sha
        else:
            raise Unreadable(f"{repo} has no revision {revision}")
        for name in prefix.split("/"):
            if name not in ("", "."):
                entry = objects.folder(top).get(name)
                if entry is None or entry.kind != "folder":
                    raise Missing(f"{repo} has no folder {prefix} at {revision}")
                top = entry.handle
        super().__init__(repo, top)

    def preload(self, paths: Iterable[str]) -> None:
        entries = filter(None, map(self._entry, paths))
        objects_of(self.git_dir).preload(each.handle for each in entries if each.kind == "file")

    def _list(self, folder: Entry) -> Mapping[str, Entry]:
        return objects_of(self.git_dir).folder(folder.handle)

    def _load(self, entry: Entry) -> bytes:
        return objects_of(self.git_dir).blob(entry.handle)

    def _digest(self, entry: Entry) -> str:
        return entry.handle
