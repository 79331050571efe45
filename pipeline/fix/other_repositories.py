"""The other audited repositories that call this one, as if they called today's source of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

from pipeline.analysis.module_groups import ModuleGroup
from pipeline.analysis.project import Project
from pipeline.hcl.syntax import Document
from pipeline.sources.modules.remote import ModulePackage, ModuleRequest
from pipeline.sources.tree import Tree
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Declaration, Module, Problem, SourceFile
from pipeline.terraform.configs.overlay import EditedLoader, RepoPath
from pipeline.terraform.evaluation.environment import Environment


class LinkedLoader(Loader):
    """A loader that takes some repositories' modules from `links`, whichever release is named."""

    def __init__(self, base: Loader, links: Mapping[str, Loader]) -> None:
        super().__init__(base.tree, base.remote, compute=base.compute)
        self._base, self._links = base, links

    def linked(self, module: Module) -> Module:
        """Return today's source of a module that comes from a release."""
        other = self._links.get(module.tree.repo)
        return module if other is None or other is self else other.module(module.folder)

    def document(self, tree: Tree, path: str) -> SourceFile | Problem:
        return self._base.document(tree, path)

    def child(self, module: Module, call: Declaration) -> Module | str:
        other = self._other_for(module)
        return other.child(module, call) if other else super().child(module, call)

    def package_of(self, module: Module, call: Declaration) -> ModulePackage | None:
        other = self._other_for(module)
        return other.package_of(module, call) if other else super().package_of(module, call)

    def _other_for(self, module: Module) -> Loader | None:
        others = (each for each in self._links.values() if each is not self)
        return next((each for each in others if each.tree is module.tree), None)

    def _remote_module(self, request: ModuleRequest) -> tuple[Module, ModulePackage]:
        module, package = super()._remote_module(request)
        return self.linked(module), package


@dataclass(frozen=True, eq=False)
class OutsideEnvironment(Environment):
    """An environment of another repository, which `repo` names."""

    def root_module(self, loader: Loader) -> Module:
        if self.remote and isinstance(loader, LinkedLoader):
            return loader.linked(self.remote)
        return super().root_module(loader)


@dataclass(frozen=True, eq=False)
class CallingRepository:
    """A repository with the groups that may call ours.

    Its `project` follows each call to the release that the call names.
    """

    project: Project
    groups: Sequence[ModuleGroup]

    @cached_property
    def environments(self) -> dict[ModuleGroup, list[Environment]]:
        project = self.project
        return {
            group: [self._outside(e) for r in project.roots(group) for e in project.environments(r)]
            for group in self.groups
        }

    def _outside(self, environment: Environment) -> Environment:
        values = {each.name: getattr(environment, each.name) for each in fields(environment)}
        return replace(OutsideEnvironment(**values), assembled=None, repo=self.project.tree.repo)


@dataclass(frozen=True, eq=False)
class OtherRepositories:
    """The `callers` by name, with the `files` that fixes have changed. `names` are our own."""

    names: frozenset[str] = frozenset()
    callers: Mapping[str, CallingRepository] = field(default_factory=dict)
    files: Mapping[RepoPath, Document] = field(default_factory=dict)

    def edited(self, files: Mapping[RepoPath, Document]) -> OtherRepositories:
        return replace(self, files={**self.files, **files}) if self.callers else self

    def loaders(self, own: Loader) -> dict[str, Loader]:
        """Return a loader for each repository. All share their modules, and those of `own`."""
        links = dict.fromkeys(self.names, own)
        for repo, caller in self.callers.items():
            files = {at: new for at, new in self.files.items() if at.repo == repo}
            base = caller.project.loader
            links[repo] = LinkedLoader(EditedLoader(base, files) if files else base, links)
        return links
