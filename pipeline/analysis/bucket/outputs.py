"""The outputs that `terraform_remote_state` and Terragrunt's `dependency` read from the bucket."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pipeline.analysis.bucket.locations import Fit, locate_states
from pipeline.analysis.bucket.matching import StateMatch, match_states
from pipeline.analysis.project import Project
from pipeline.sources.state_folder import StateFolder
from pipeline.terraform.evaluation.environment import DEFAULT
from pipeline.terraform.roots.backends import Backend
from pipeline.terraform.roots.state_places import BUCKET_SETTINGS
from pipeline.terraform.roots.terragrunt.units import is_unit
from pipeline.terraform.states.reading import UnusableFile, read_state
from pipeline.terraform.states.secrets import Secrets
from pipeline.terraform.values.model import Map
from pipeline.terraform.values.unknowns import unmark


class StateOutputs(NamedTuple):
    """What is kept of a state that others read: its outputs, and what is secret anywhere in it."""

    values: Map
    secrets: Secrets
    digest: str


class OutputSources:
    """The states that a group's root modules read, each of which is opened once."""

    def __init__(self, project: Project, states: StateFolder) -> None:
        self.project, self.states = project, states
        self._opened: dict[str, StateOutputs | str] = {}
        self._units: dict[str, Sequence[StateMatch]] = {}

    def open(self, path: str) -> StateOutputs | str:
        """Return a file's outputs, or why it cannot be used."""
        file = self.states.file(path)
        if path not in self._opened:
            try:
                state = read_state(file)
                secrets = Secrets().add_state(state, self.project.catalogue)
                self._opened[path] = StateOutputs(
                    state.output_values(), secrets, self.states.digest(path)
                )
            except UnusableFile as error:
                self._opened[path] = f"{path}: {error.cause}"
        return self._opened[path]

    def of_unit(self, folder: str) -> StateOutputs | str:
        if folder not in self._units:
            is_there = self.project.tree.is_folder(folder) and is_unit(self.project.loader, folder)
            matches = match_states(self.project, self.states, folder) if is_there else []
            self._units[folder] = [each for each in matches if not each.is_added]
        match self._units[folder]:
            case [only]:
                return self.open(only.path) if only.path else only.reason or ""
            case []:
                return "it is no unit"
        return "it has several environments"


@dataclass
class OutputReader:
    """Looks up outputs for one root module. `read` has each state that it asked for, by name."""

    sources: OutputSources
    root: str
    read: dict[str, StateOutputs | str] = field(default_factory=dict)

    @property
    def secrets(self) -> list[Secrets]:
        return [each.secrets for each in self.read.values() if isinstance(each, StateOutputs)]

    def dependency(self, folder: str) -> Map | None:
        found = self.sources.of_unit(folder)
        # A folder that is not there may have been named by another state.
        if self.sources.project.tree.is_folder(folder):
            self.read[f"the state of dependency {folder}"] = found
        # Terragrunt takes a unit without outputs for one that was never applied.
        return found.values if isinstance(found, StateOutputs) and found.values.items else None

    def remote_states(self, own: Backend) -> Callable[[Map], Map | None]:
        """Return the look-up for the `terraform_remote_state` of a root with this backend."""

        def outputs(arguments: Map) -> Map | None:
            if (path := self._path_of(arguments, own)) is None:
                return None
            found = self.read[f"the state file {path}"] = self.sources.open(path)
            return found.values if isinstance(found, StateOutputs) else None

        return outputs

    def _path_of(self, arguments: Map, own: Backend) -> str | None:
        kind, config, workspace = (
            unmark(arguments.items.get(name)) for name in ("backend", "config", "workspace")
        )
        backend = Backend(kind, path=self.root).with_settings(config)
        names = BUCKET_SETTINGS.get(str(kind), ())
        if not all(isinstance(backend.settings.get(name), str) for name in names):
            return None
        sources = self.sources
        repo = sources.project.tree.repo
        located = locate_states(sources.states, backend, repo, self.root, is_private=True)
        # A folder that does not say which bucket it is, is taken for the reader's own.
        is_elsewhere = any(
            isinstance(mine := own.settings.get(name), str) and mine != backend.settings[name]
            for name in names
        )
        workspace = workspace or DEFAULT
        paths = located.files.get(workspace, []) if isinstance(workspace, str) else []
        is_sure = len(paths) == 1 and not (is_elsewhere and located.fit < Fit.BUCKET)
        return paths[0] if is_sure else None
