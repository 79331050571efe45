"""The files that a commit changed, and the folders that they directly affect."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property
from itertools import product

from pipeline.analysis.incidents.revisions import Revision, closure
from pipeline.sources.tree import Unavailable, Unreadable, folder_of, join
from pipeline.terraform.configs.loader import VARIABLE_SUFFIXES, is_configuration
from pipeline.terraform.configs.model import Problem
from pipeline.terraform.roots.layout import ancestors

_NOT_READ = re.compile(r"(?:^|/)\.(?:git|terraform)|\.md$")
_FILE_CALL = re.compile(r"file(?:set)?\s*\(")
_FILE_NAME = re.compile(r'["/][\w.-]+\.\w+"')
_SUFFIX = re.compile(r'\.\w+(?=")')
_DATA_SUFFIXES = ("", ".json", ".yaml", ".yml", ".csv", ".txt")


class Changes:
    """The changed code, variables files and data files between two revisions."""

    def __init__(self, before: Revision, after: Revision) -> None:
        self.before, self.after = before, after
        paths = {path for path in after.changed_since(before) if not _NOT_READ.search(path)}
        self._paths = self._with_links(paths) if paths else paths
        code = {path for path in self._paths if is_configuration(posixpath.basename(path))}
        self._variable_files = {path for path in self._paths if path.endswith(VARIABLE_SUFFIXES)}
        self._data = self._paths - code - self._variable_files
        self._required: set[str] = set()
        self.code_folders = set(map(folder_of, code))

    def _with_links(self, paths: set[str]) -> set[str]:
        links = self.after.links.items()
        while more := {link for link, target in links if target in paths} - paths:
            paths |= more
        return paths

    @cached_property
    def folders(self) -> set[str]:
        """Return the folders whose code, data files, variables or Terragrunt inputs changed."""
        if not self._paths:
            return set()
        return self.code_folders | self._readers.keys() | self._assigned.keys() | self.units

    @cached_property
    def units(self) -> set[str]:
        """Return the Terragrunt units whose inputs may have changed.

        This errs towards too many, because a unit can include or read any file.
        """
        found: set[str] = set()
        units = self.after.units
        for path in self._data | self._variable_files if units else ():
            if path.endswith((".hcl", ".json", ".yaml", ".yml", ".tfvars")):
                below = _below(folder_of(path), units)
                found |= below or (set(units) if path.endswith((".hcl", ".tfvars")) else set())
        return found

    def sets_variable(self, folder: str, name: str) -> bool:
        """Return whether the variable changed in a variables file that the folder may use."""
        return name in self._assigned.get(folder, ())

    def is_read_by(self, folder: str, text: str) -> bool:
        """Return whether the expression `text` may read one of the changed data files."""
        if not self._readers or not _FILE_CALL.search(text):
            return False
        # Without `path.module`, a path is the root module's, or one that a caller passes.
        owners = {folder} if "path.module" in text else closure(self.after.callers, [folder])
        paths = [p for owner in owners for p in self._readers.get(owner, ()) if _may_name(text, p)]
        self.require(paths)
        return bool(paths)

    def require(self, paths: Iterable[str]) -> None:
        """Raise `Unavailable` if the clone lacks one of the files, before or after the commit.

        Evaluation would treat the file's contents as unknown, and the gap would go unreported.
        """
        for path, revision in product(set(paths) - self._required, (self.before, self.after)):
            self._required.add(path)
            try:
                revision.tree.read(path)
            except Unavailable as error:
                raise Unavailable(f"{path}: {error}") from None
            except Unreadable:
                continue

    @cached_property
    def _readers(self) -> dict[str, set[str]]:
        """Return, by module folder, the changed data files that are under it or that it names."""
        found: dict[str, set[str]] = {}
        modules = self.after.modules if self._data else {}
        distant = [(folder, each.reads) for folder, each in modules.items() if each.reads]
        for path in self._data:
            names = path.split("/")[-2:]
            around = [folder for folder in ancestors(path) if folder in modules]
            around += [folder for folder, reads in distant if not reads.isdisjoint(names)]
            for folder in around:
                found.setdefault(folder, set()).add(path)
        return found

    @cached_property
    def _assigned(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for path in self._variable_files:
            old, new = _assignments(self.before, path), _assignments(self.after, path)
            if names := {name for name, _ in old.items() ^ new.items()}:
                for folder in self._users_of(path):
                    found.setdefault(folder, set()).update(names)
        return found

    def _users_of(self, path: str) -> set[str]:
        """Return the module folders that may use a variables file.

        That is the module beside it, or else all those under the nearest ancestor that has any.
        """
        modules = self.after.modules
        if folder_of(path) in modules:
            return {folder_of(path)}
        return next(filter(None, (_below(top, modules) for top in ancestors(path))), set())


def _below(top: str, folders: Iterable[str]) -> set[str]:
    prefix = join(top, "")
    return {folder for folder in folders if folder == top or folder.startswith(prefix)}


def _assignments(revision: Revision, path: str) -> dict[str, str]:
    file = revision.loader.document(revision.tree, path)
    if isinstance(file, Problem):
        return {}
    return {attribute.name: file.text(attribute.expr) for attribute in file.document.attributes}


def _may_name(text: str, path: str) -> bool:
    if posixpath.basename(path) in text:
        return True
    if _FILE_NAME.search(text):
        return False
    suffix = posixpath.splitext(path)[1]
    suffixes = _SUFFIX.findall(text)
    return suffix in (suffixes or _DATA_SUFFIXES)
