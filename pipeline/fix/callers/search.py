"""Finds the audited repositories that call a repository's modules, directly or through others."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace

from pipeline.analysis.module_groups import ModuleGroup, module_groups
from pipeline.analysis.project import Project, open_project
from pipeline.analysis.settings import Settings
from pipeline.fix.other_repositories import CallingRepository, OtherRepositories
from pipeline.sources.modules.resolver import ModuleResolver
from pipeline.sources.snapshot import Snapshot
from pipeline.sources.tree import Tree, Unreadable, folder_of, join
from pipeline.terraform.configs.loader import Loader, is_configuration
from pipeline.terraform.configs.model import Module
from pipeline.terraform.roots.callers import sources_in_modules
from pipeline.terraform.roots.layout import TERRAGRUNT_FILE
from pipeline.terraform.roots.terragrunt.config import Unit
from pipeline.terraform.roots.terragrunt.sources import module_of, source_of
from pipeline.terraform.roots.terragrunt.units import is_unit


def find_callers(
    own: Snapshot,
    names: Set[str],
    others: Sequence[Snapshot],
    resolver: ModuleResolver,
    settings_of: Callable[[str], Settings],
) -> OtherRepositories:
    """Return the callers of `own`, which is audited as `names`, among the others.

    Its own calls by a remote source name a release as well, so they count as another repository's.
    """

    def opened(snapshot: Snapshot, label: str) -> Project:
        tree = resolver.tree(replace(snapshot, repo=label))
        return open_project(tree, settings_of(snapshot.repo), resolver.remote_for(snapshot.folder))

    snapshots = {each.repo: each for each in others if each.repo not in names}
    snapshots[f"{own.repo} (its own callers)"] = own
    projects = {label: opened(each, label) for label, each in snapshots.items()}
    called, words = set(names), {*_words(own), *map(_word, names)}
    found: dict[str, CallingRepository] = {}
    while words:
        for label, project in projects.items():
            earlier = found[label].groups if label in found else ()
            if groups := list(_calling_groups(project, words, called)):
                found[label] = CallingRepository(project, sorted({*earlier, *groups}))
        words = {word for label in found.keys() - called for word in _words(snapshots[label])}
        called |= found.keys()
    return OtherRepositories(frozenset(names), found)


def _words(snapshot: Snapshot) -> set[str]:
    """Return texts of which a source that names the repository must hold one."""
    origin = [snapshot.origin.path] if snapshot.origin else []
    return set(map(_word, (snapshot.repo, *snapshot.former_names, *origin)))


def _word(name: str) -> str:
    last = re.split("[/+]", name.lower().removesuffix(".git"))[-1]
    # A registry knows terraform-aws-vpc as vpc.
    return re.sub(r"^terraform-[^-]+-(?=.)", "", last)


def _calling_groups(project: Project, words: Set[str], called: Set[str]) -> Iterator[ModuleGroup]:
    loader = project.loader
    callers = {
        folder
        for folder in _mentioning(loader.tree, words)
        if any(each.package and each.tree.repo in called for each in _callees(loader, folder))
    }
    return (g for g in (module_groups(project) if callers else ()) if not callers.isdisjoint(g))


def _mentioning(tree: Tree, words: Set[str]) -> set[str]:
    """Return the folders with a source that may have one of the words.

    A computed one may be spelled anywhere in its folder, and a unit's in any `.hcl` file.
    """
    wanted = [each.encode(errors="surrogateescape") for each in words]

    def has_word(text: bytes) -> bool:
        return any(word in text.lower() for word in wanted)

    def file_has_word(path: str) -> bool:
        with suppress(Unreadable):
            return has_word(tree.read(path))
        return False

    found, computed = set(), set()
    for path, sources in sources_in_modules(tree).items():
        if any(has_word(source) for source in sources if source):
            found.add(folder_of(path))
        elif None in sources:
            computed.add(folder_of(path))
    for folder in computed - found:
        names = filter(is_configuration, tree.names(folder))
        if any(file_has_word(join(folder, name)) for name in names):
            found.add(folder)
    hcl = [path for path in tree.paths() if path.endswith(".hcl")]
    if any(map(file_has_word, hcl)):
        found.update(folder_of(p) for p in hcl if p.rpartition("/")[2] == TERRAGRUNT_FILE)
    return found


def _callees(loader: Loader, folder: str) -> list[Module]:
    module = loader.module(folder)
    found: list[object] = [loader.child(module, call) for call in module.calls.values()]
    if is_unit(loader, folder):
        found.append(module_of(unit := Unit(loader, folder), source_of(unit)))
    return [each for each in found if isinstance(each, Module)]
