"""Splits a repository into groups of folders that can be extracted apart."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from pipeline.analysis.project import Project
from pipeline.sources.tree import Tree, Unreadable, folder_of, join
from pipeline.terraform.configs.loader import VARIABLE_SUFFIXES, Loader, is_configuration
from pipeline.terraform.roots.layout import TERRAGRUNT_FILE
from pipeline.terraform.roots.terragrunt import units as terragrunt

ModuleGroup: TypeAlias = tuple[str, ...]

# A module's source must be a literal, so no call escapes this; a path that is none costs only time.
_RELATIVE_PATH = re.compile(rb'"(\.\.?(?:[/\\][^"\n]*)?)"')


def is_recorded(name: str) -> bool:
    """Return whether a file gets a row in `files`."""
    return is_configuration(name) or name.endswith(VARIABLE_SUFFIXES) or name == TERRAGRUNT_FILE


def module_groups(project: Project) -> list[ModuleGroup]:
    """Return the sets of folders that call each other. Only Terragrunt files are parsed."""
    tree, loader = project.tree, project.loader
    folders = {folder_of(path) for path in tree.paths() if is_recorded(path.rpartition("/")[2])}
    neighbours: dict[str, set[str]] = defaultdict(set)
    for folder in folders:
        for other in folders.intersection(_called_from(loader, folder)):
            neighbours[folder].add(other)
            neighbours[other].add(folder)
    found = []
    for first in sorted(folders):
        if first in folders:
            folders.remove(first)
            members = [first]
            for member in members:
                members += neighbours[member] & folders
                folders -= neighbours[member]
            found.append(tuple(sorted(members)))
    return found


def _called_from(loader: Loader, folder: str) -> Iterator[str]:
    tree = loader.tree
    for name in tree.names(folder):
        if name == TERRAGRUNT_FILE and (source := terragrunt.source_folder(loader, folder)):
            yield source
        elif is_configuration(name):
            for path in _relative_paths(tree, join(folder, name)):
                try:
                    yield tree.resolve(join(folder, path))
                except Unreadable:
                    continue


def _relative_paths(tree: Tree, path: str) -> set[str]:
    try:
        content = tree.read(path)
    except Unreadable:
        return set()
    found = _RELATIVE_PATH.findall(content) if b"module" in content else []
    return {match.decode(errors="surrogateescape").replace("\\", "/") for match in found}
