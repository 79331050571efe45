"""Splits a repository into groups of folders that can be extracted apart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from pipeline.analysis.project import Project
from pipeline.sources.tree import folder_of
from pipeline.terraform.configs.loader import VARIABLE_SUFFIXES, Loader, is_configuration
from pipeline.terraform.configs.mentions import CallMentions, mentions_in
from pipeline.terraform.roots.layout import TERRAGRUNT_FILE
from pipeline.terraform.roots.terragrunt import units as terragrunt

ModuleGroup: TypeAlias = tuple[str, ...]


def is_recorded(name: str) -> bool:
    """Return whether a file gets a row in `files`."""
    return is_configuration(name) or name.endswith(VARIABLE_SUFFIXES) or name == TERRAGRUNT_FILE


def module_groups(
    project: Project, mentions: dict[str, CallMentions] | None = None
) -> list[ModuleGroup]:
    """Return the sets of folders that call each other.

    Only Terragrunt files, and folders with a computed source, are parsed. `mentions` has what is
    known of any folder's text already, and gains the rest.
    """
    mentions = {} if mentions is None else mentions
    tree, loader = project.tree, project.loader
    folders = {folder_of(path) for path in tree.paths() if is_recorded(path.rpartition("/")[2])}
    neighbours: dict[str, set[str]] = defaultdict(set)
    for folder in folders:
        if folder not in mentions:
            mentions[folder] = mentions_in(loader.tree, folder)
        for other in folders.intersection(_called_from(loader, folder, mentions[folder])):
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


def _called_from(loader: Loader, folder: str, mentions: CallMentions) -> Iterator[str]:
    is_unit = TERRAGRUNT_FILE in loader.tree.names(folder)
    if is_unit and (source := terragrunt.source_folder(loader, folder)):
        yield source
    yield from mentions.folders
    if mentions.names:
        yield from loader.local_callees(loader.module(folder))
