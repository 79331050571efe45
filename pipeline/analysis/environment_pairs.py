"""Which environment before an edit has the state that an environment after it is planned on.

Environments are inferred from the source, so one that only one side shows may well exist on both.
"""

from __future__ import annotations

import glob
from collections.abc import Hashable, Iterator
from dataclasses import replace

from pipeline.analysis.project import Project
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.evaluation.environment import DEFAULT, Environment
from pipeline.terraform.roots.automation import jobs_use_default_workspace
from pipeline.terraform.roots.environments import (
    StatedEnvironment,
    environments,
    unused_parts,
    without_real_callers,
)
from pipeline.terraform.roots.layout import automatic_files
from pipeline.terraform.roots.workspaces import fixed_workspace, infer_workspaces

Pair = tuple[Environment | None, Environment | None]

_STATE_NAMES = ("key", "prefix", "address", "secret_suffix")
_STATE_STORES = ("bucket", "workspace_key_prefix", "storage_account_name", "container_name")


def environment_pairs(old: Project, new: Project, folders: list[str]) -> Iterator[Pair]:
    """Yield each environment before and after the edit, with None for a side that lacks it."""
    old_roots, new_roots = _planned_roots(old, folders), _planned_roots(new, folders)
    # A module that gains its first caller or loses its last was never planned.
    gone = {root for root in old_roots - new_roots if not new.loader.module(root).files}
    added = {root for root in new_roots - old_roots if not old.loader.module(root).files}
    former = {root: root for root in old_roots & new_roots}
    former |= _renamed(old.loader, gone, new.loader, added)
    for root in sorted({*former, *added, *gone.difference(former.values())}):
        if root in former:
            was, now = old.environments(former[root]), new.environments(root)
            yield from _by_name(old, was, new, now)
        elif root in added:
            yield from ((None, each) for each in new.environments(root))
        else:
            yield from ((each, None) for each in old.environments(root))


def doubtful_pairs(old: Project, new: Project, folders: list[str]) -> Iterator[Pair]:
    """Yield the environments of folders that would be root modules, did no example call them."""
    sides = [
        without_real_callers(each.loader, folders, each.conventions) - _unused(each, folders)
        for each in (old, new)
    ]
    planned = _planned_roots(old, folders) & _planned_roots(new, folders)
    for root in sorted((sides[0] & sides[1]) - planned):
        pairs = _by_name(old, old.environments(root), new, new.environments(root))
        yield from (pair for pair in pairs if all(pair))


def _planned_roots(project: Project, folders: list[str]) -> set[str]:
    return set(project.roots(folders)) - _unused(project, folders)


def _unused(project: Project, folders: list[str]) -> set[str]:
    return unused_parts(project.loader, folders, project.settings.environments, project.conventions)


def _renamed(old: Loader, gone: set[str], new: Loader, added: set[str]) -> dict[str, str]:
    """Return the former folder of each root that takes its state along."""
    owners = {state_of(old, root): root for root in sorted(gone)}
    states = {root: state_of(new, root) for root in added}
    return {root: owners[state] for root, state in states.items() if state and state in owners}


def state_of(loader: Loader, root: str) -> Hashable:
    """Return the backend's settings that say where the state is, if they name one."""
    module = loader.module(root)
    for settings in module.of_kind("terraform"):
        for block in (each for each in settings.body.blocks if each.type == "backend"):
            values = {name: literal_string(each) for name, each in block.body.arguments.items()}
            if any(map(values.get, _STATE_NAMES)):
                return block.labels, *map(values.get, (*_STATE_NAMES, *_STATE_STORES))
    return fixed_workspace(module)


def _by_name(
    old: Project, before: list[Environment], new: Project, after: list[Environment]
) -> Iterator[Pair]:
    was, now = ({each.name: each for each in side} for side in (before, after))
    for name in was.keys() & now.keys():
        # An edit to CI jobs changes what is known of the workspace, and not where the state is.
        if was[name].workspace != now[name].workspace and _jobs_differ(old, new, now[name].root):
            was[name] = replace(was[name], workspace=now[name].workspace)
    for name in now | was:
        yield (
            was.get(name) or _counterpart(now[name], new, old, before[0].root),
            now.get(name) or _counterpart(was[name], old, new, after[0].root),
        )


def _jobs_differ(old: Project, new: Project, root: str) -> bool:
    return jobs_use_default_workspace(old.tree, root) != jobs_use_default_workspace(new.tree, root)


def _counterpart(
    known: Environment, home: Project, other: Project, root: str
) -> Environment | None:
    """Return the same workspace and variables files on the other side, if it has them."""
    automatic = automatic_files(home.tree, known.root)
    paths = [given.path for given in known.variables.values()]
    paths += [problem.path for problem in known.problems if problem.status == "failed"]
    files = set() if known.name == DEFAULT else set(paths).difference(automatic)
    if not files.issubset(other.tree.paths()):
        return None
    up = "../" * (0 if root == "." else root.count("/") + 1)
    # The environment's own file comes last, to win over those that it shares.
    ordered = tuple(up + path for path in sorted(files, key=lambda p: (known.name in p, p)))
    stated = StatedEnvironment(glob.escape(root), known.name, ordered, known.workspace)
    (found,) = environments(other.loader, root, [stated])
    allowed = infer_workspaces(other.loader.module(found.module), found.variables)
    if known.name != DEFAULT and allowed.exhaustive and known.workspace not in allowed.names:
        return None
    return replace(found, stated_tool=known.stated_tool)
