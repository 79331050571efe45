"""Edits that reach a plan through state: another backend, or an output that others read."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Hashable, Iterator, Sequence

from pipeline.analysis.blind_spots import BlindSpot
from pipeline.analysis.changed_files import code_files
from pipeline.sources.tree import Tree, folder_of
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.references import outline
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.roots.terragrunt.config import TerragruntConfig, Unit
from pipeline.terraform.values.model import Map, Value
from pipeline.terraform.values.unknowns import symbol_of, unmark

_PLACES = frozenset(
    {"key", "prefix", "address", "secret_suffix", "path", "workspace_dir", "schema_name"}
    | {"bucket", "workspace_key_prefix", "storage_account_name", "container_name", "namespace"}
    | {"hostname", "organization", "workspaces.name", "workspaces.prefix", "workspaces.tags"}
)
# The names after `.outputs` in a file. Where there is none, it takes them all.
_OUTPUT = re.compile(rb'\.outputs\b(?:\.([\w-]+)|\["([\w-]+)"\]|,\s*"([\w-]+)")?')


def other_state(old: Loader, was: Environment, new: Loader, now: Environment) -> list[BlindSpot]:
    """Return a blind spot if the settings that say where the state is have changed."""
    (old_path, one), (path, other) = _backend(old, was), _backend(new, now)
    if one == other:
        return []
    return [BlindSpot(path or old_path, "the backend names another state, which may hold anything")]


def _backend(loader: Loader, environment: Environment) -> tuple[str, dict[str, Hashable]]:
    """Return the file that configures the backend, and its type and those settings."""
    path, settings = "", dict[str, Hashable]()
    for each in environment.root_module(loader).of_kind("terraform"):
        for block in (b for b in each.body.blocks if b.type in ("backend", "cloud")):
            arguments = block.body.all_arguments()
            settings = {name: outline(a.expr) for name, a in arguments if name in _PLACES}
            path = block.file.path
            if block.labels != ("local",):
                settings["backend"] = block.labels
    for file, state in _remote_states(loader, environment) if environment.is_terragrunt else ():
        config = state.items.get("config") if isinstance(state, Map) else state
        given = config.items if isinstance(config, Map) else {"key": config}
        settings |= {name: symbol_of(given[name]) for name in given.keys() & _PLACES}
        if isinstance(state, Map):
            settings["remote_state"] = symbol_of(state.items.get("backend"))
        path = file
    return path, settings


def _remote_states(loader: Loader, environment: Environment) -> Iterator[tuple[str, Value]]:
    for config in Unit(loader, environment.root).configs:
        if isinstance(config, TerragruntConfig):
            states = [*map(config.settings, config.blocks("remote_state"))]
            for state in filter(None, [*states, config.get("remote_state")]):
                yield config.file.path, unmark(state)


class OutputReaders:
    """The files that read outputs from a state, by `terraform_remote_state` or `dependency`.

    Which state they read is seldom written out, so an output's name is taken as the sign.
    """

    def __init__(self, tree: Tree) -> None:
        self._files = [
            (path, text, {b"".join(names).decode() for names in _OUTPUT.findall(text)})
            for path, text in code_files(tree)
            if b".outputs" in text and (b"terraform_remote_state" in text or b"dependency" in text)
        ]

    def of(self, environment: Environment, outputs: Sequence[str]) -> Iterator[BlindSpot]:
        """Yield the first file that may read each of the environment's changed outputs."""
        folder = posixpath.basename(environment.root).encode(errors="surrogateescape")
        for name in outputs:
            for path, text, names in self._files:
                if folder_of(path) != environment.root and (
                    name in names or ("" in names and folder in text)
                ):
                    yield BlindSpot(path, f"the output {name} changes, and {path} may read it")
                    break
