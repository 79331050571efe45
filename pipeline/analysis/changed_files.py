"""The files that differ between two trees, and which of them could be an input of a plan."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property

from pipeline.conventions import Conventions
from pipeline.sources.tree import Tree, Unreadable, folder_of, join
from pipeline.terraform.configs.loader import VARIABLE_SUFFIXES, is_configuration
from pipeline.terraform.roots.layout import ENVIRONMENT_CONTAINERS, ancestors, layout_of

_SETTINGS_SUFFIXES = (*VARIABLE_SUFFIXES, ".hcl", ".hcl.json")
_DATA_SUFFIXES = (".yaml", ".yml", ".json", ".csv", ".tsv", ".toml", ".tpl", ".tftpl", ".tmpl")
_PROSE_SUFFIXES = (".md", ".rst", ".adoc")
_APPLICATION_MANIFESTS = frozenset(
    {"package.json", "pyproject.toml", "setup.py", "go.mod", "Cargo.toml", "pom.xml", "Gemfile"}
    | {"build.gradle", "build.gradle.kts", "composer.json", "Dockerfile", "Chart.yaml"}
    | {"kustomization.yaml", "ansible.cfg"}
)
_FOR_OTHER_TOOLS = (
    *("*.tftest.hcl", "*.tofutest.hcl", "*.tfmock.hcl", "*.pkr.hcl", "*.pkrvars.hcl"),
    *("*.nomad.hcl", "docker-bake.hcl", "package-lock.json", "pnpm-*.yaml", "tsconfig*.json"),
    *("renovate.json", "release-please-config.json", "catalog-info.y*ml", "mkdocs.y*ml"),
    *("*compose.y*ml", "docker-compose.*.y*ml", "[Tt]askfile.y*ml", "mise.toml", "codecov.y*ml"),
    *("azure[-_]pipeline*.y*ml", "bitbucket-pipelines.yml", "buildspec*.y*ml", "cloudbuild*.y*ml"),
    *("action.y*ml", "infracost*.y*ml", "tfaudit.toml", *_APPLICATION_MANIFESTS),
)
_FILE_FUNCTION = rb"file\w*\s*\("
_READS_CODE = re.compile(_FILE_FUNCTION + rb'.*(?:\.(?:tf|tofu)\b|\*")')
_READS_ONE_FILE = re.compile(rb'\bfile(?:md5|sha\d+)?\("(?:[^"\n]*/)?([\w.-]+\.tf)"\)')
_BACKEND_SETTINGS = re.compile(
    r"(?:\.tfbackend|backend[^/]*\.(?:conf|config|cfg)|backends?(?:[-_]configs?)?/[^/]*\.conf)$"
)


class ChangedFiles:
    """The `paths` that are added, removed or edited. A symlink changes with its target."""

    def __init__(self, before: Tree, after: Tree) -> None:
        self._trees = (before, after)
        paths = {*before.paths(), *after.paths()}
        self.paths = {path for path in paths if _content(before, path) != _content(after, path)}
        code = {path for path in self.paths if is_configuration(posixpath.basename(path))}
        self.code_folders = set(map(folder_of, code))
        self._data = self.paths - code
        self._may_read: dict[str, bool] = {}

    @property
    def has_data(self) -> bool:
        """Whether a file changes that is no Terraform code."""
        return bool(self._data)

    @cached_property
    def _links(self) -> set[str]:
        return {path for path in self._data if any(t.link_target(path) for t in self._trees)}

    @cached_property
    def _moves_a_link(self) -> bool:
        return any(len({tree.link_target(p) for tree in self._trees}) > 1 for p in self._links)

    def folders_within_reach(self, groups: Sequence[Sequence[str]], also: Set[str]) -> list[str]:
        """Return the folders that the edit may affect, those in `also`, and those above them.

        They come as whole groups, so that each side can tell its root modules from the rest.
        """
        is_everywhere = self._moves_a_link or any(
            path.endswith(_SETTINGS_SUFFIXES) for path in self._data
        )
        found = {
            folder
            for group in groups
            for folder in group
            if is_everywhere or folder in self.code_folders or self.may_be_read_in(folder)
        }
        found |= also & {folder for group in groups for folder in group}
        above = {parent for folder in found for parent in ancestors(folder)} - {"."}
        found.update(folder for group in groups for folder in group if folder in above)
        size = -1
        while size < len(found):
            size = len(found)
            found.update(*[group for group in groups if not found.isdisjoint(group)])
        return sorted(found)

    def changes_code_in(self, folder: str) -> bool:
        return self._moves_a_link or folder in self.code_folders

    def may_be_read_in(self, folder: str) -> bool:
        """Return whether evaluating the folder could lead to a changed file, as data.

        This only spares work: evaluation then shows what is read.
        """
        if folder not in self._may_read:
            trees = self._trees if self.changes_code_in(folder) else self._trees[:1]
            code = b"\n".join(_code(tree, folder) for tree in trees)
            self._may_read[folder] = self._may_read_code(code) or (
                bool(self._data)
                and (
                    folder in self._above_data
                    or any(folder in layout_of(tree).terragrunt for tree in self._trees)
                    or bool(self._mention.search(code))
                )
            )
        return self._may_read[folder]

    def _may_read_code(self, code: bytes) -> bool:
        """Return whether a file function may be given a Terraform file that changes."""
        if not _READS_CODE.search(code):
            return False
        names = {posixpath.basename(path).lower().encode() for path in self.paths}
        rest = _READS_ONE_FILE.sub(lambda call: call[0] if call[1].lower() in names else b"", code)
        return self._moves_a_link or bool(_READS_CODE.search(rest))

    @cached_property
    def _above_data(self) -> set[str]:
        return {folder for path in self._data if not is_prose(path) for folder in ancestors(path)}

    @cached_property
    def _mention(self) -> re.Pattern[bytes]:
        """A call of a file function, or a part of a changed path within a string."""
        parts = {part for path in self._data if not is_prose(path) for part in path.split("/")}
        names = [rb'["/]%s["/]' % re.escape(part.encode()) for part in sorted(parts)]
        return re.compile(b"|".join([_FILE_FUNCTION, *names]))

    def named_submodules(self) -> list[str]:
        """Return the changed git submodules whose folder is a part of a path in any code."""
        return [
            path
            for path in sorted(self._data)
            if any(_pinned(tree, path) and _is_named(tree, path) for tree in self._trees)
        ]

    def possible_inputs(self, conventions: Conventions) -> list[str]:
        """Return the changed files that a plan might rest on, going by their names and places."""
        return sorted(
            path
            for path in self._data - self._links
            if not conventions.is_example_file(path) and self._could_be_input(path)
        )

    def _could_be_input(self, path: str) -> bool:
        name = posixpath.basename(path)
        if name.endswith(VARIABLE_SUFFIXES):
            return not re.search(r"(?:^|[-_.])(?:example|sample|template)[-_.]", name)
        if _BACKEND_SETTINGS.search(path):
            return True
        is_hidden = any(part.startswith(".") for part in path.split("/"))
        if is_hidden or any(fnmatchcase(name, pattern) for pattern in _FOR_OTHER_TOOLS):
            return False
        if name.endswith((*_SETTINGS_SUFFIXES, ".tftpl")):
            return True
        return name.endswith(_DATA_SUFFIXES) and not all(
            _belongs_elsewhere(tree, path) for tree in self._trees if _has(tree, path)
        )


def is_prose(path: str) -> bool:
    return path.endswith(_PROSE_SUFFIXES)


def code_files(tree: Tree) -> Iterator[tuple[str, bytes]]:
    """Yield the path and text of each Terraform and Terragrunt file that can be read."""
    for path in tree.paths():
        if is_configuration(posixpath.basename(path)) or path.endswith((".hcl", ".hcl.json")):
            with suppress(Unreadable):
                yield path, tree.read(path)


def _pinned(tree: Tree, path: str) -> str | None:
    try:
        return tree.submodule_commit(path)
    except Unreadable:  # It lies within one.
        return None


def _is_named(tree: Tree, path: str) -> bool:
    name = re.compile(rb'["/]%s["/]' % re.escape(posixpath.basename(path).encode()))
    return any(name.search(text) for _, text in code_files(tree))


def _belongs_elsewhere(tree: Tree, path: str) -> bool:
    """Return whether the file is nearer to an application or a manual than to any Terraform."""
    layout = layout_of(tree)
    for folder in ancestors(path):
        name = posixpath.basename(folder)
        if folder in layout.configured or folder in layout.variable_files:
            return False
        if name in ("doc", "docs") or _APPLICATION_MANIFESTS.intersection(tree.names(folder)):
            return True
        if name in ENVIRONMENT_CONTAINERS or any(
            each.startswith(f"{folder}/") for each in layout.configured
        ):
            return False
    return False


def _has(tree: Tree, path: str) -> bool:
    try:
        return tree.is_file(path)
    except Unreadable:
        return True


def _content(tree: Tree, path: str) -> str:
    try:
        return tree.submodule_commit(path) or tree.digest(path)
    except Unreadable as error:
        return str(error)


def _code(tree: Tree, folder: str) -> bytes:
    """Return the text of a folder's Terraform files, as far as they can be read."""
    try:
        names = filter(is_configuration, tree.names(folder))
        return b"\n".join(tree.read(join(folder, name)) for name in names)
    except Unreadable:
        return b"file("  # It might say anything.
