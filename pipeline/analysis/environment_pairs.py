"""Which environment before an edit has the state that an environment after it is planned on.

Environments are inferred from the source, so one that only one side shows may well exist on both.
"""

from __future__ import annotations

import glob
from collections.abc import Hashable, Iterator, Sequence

from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.evaluation.environment import DEFAULT, Environment
from pipeline.terraform.roots.environments import StatedEnvironment, environments, roots
from pipeline.terraform.roots.layout import automatic_files
from pipeline.terraform.roots.workspaces import fixed_workspace, infer_workspaces

Pair = tuple[Environment | None, Environment | None]

_STATE_NAMES = ("key", "prefix", "address", "secret_suffix")


def environment_pairs(
    old: Loader, new: Loader, folders: list[str], stated: Sequence[StatedEnvironment]
) -> Iterator[Pair]:
    old_roots, new_roots = (set(roots(loader, folders, stated)) for loader in (old, new))
    # A module that gains its first caller or loses its last was never planned.
    gone = {root for root in old_roots - new_roots if not new.module(root).files}
    added = {root for root in new_roots - old_roots if not old.module(root).files}
    former = {root: root for root in old_roots & new_roots} | _renamed(old, gone, new, added)
    for root in sorted({*former, *added, *gone.difference(former.values())}):
        if root in former:
            was, now = environments(old, former[root], stated), environments(new, root, stated)
            yield from _by_name(old, was, new, now)
        elif root in added:
            yield from ((None, each) for each in environments(new, root, stated))
        else:
            yield from ((each, None) for each in environments(old, root, stated))


def _renamed(old: Loader, gone: set[str], new: Loader, added: set[str]) -> dict[str, str]:
    """The former folder of each root that takes its state along."""
    owners = {_state_of(old, root): root for root in sorted(gone)}
    states = {root: _state_of(new, root) for root in added}
    return {root: owners[state] for root, state in states.items() if state and state in owners}


def _state_of(loader: Loader, root: str) -> Hashable:
    """The backend's settings, if they name one state."""
    module = loader.module(root)
    for settings in module.of_kind("terraform"):
        for block in (each for each in settings.body.blocks if each.type == "backend"):
            values = {name: literal_string(each) for name, each in block.body.arguments.items()}
            if any(map(values.get, _STATE_NAMES)):
                return block.labels, frozenset(values.items())
    return fixed_workspace(module)


def _by_name(
    old: Loader, before: list[Environment], new: Loader, after: list[Environment]
) -> Iterator[Pair]:
    was, now = ({each.name: each for each in side} for side in (before, after))
    for name in now | was:
        yield (
            was.get(name) or _counterpart(now[name], new, old, before[0].root),
            now.get(name) or _counterpart(was[name], old, new, after[0].root),
        )


def _counterpart(known: Environment, home: Loader, other: Loader, root: str) -> Environment | None:
    """The same workspace and variables files on the other side, if it can be run with them."""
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
    (found,) = environments(other, root, [stated])
    allowed = infer_workspaces(other.module(found.module), found.variables)
    if known.name != DEFAULT and allowed.exhaustive and known.workspace not in allowed.names:
        return None
    return found
