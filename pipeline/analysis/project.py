"""One repository at one revision, opened in the same way for `run`, `diff`, `fix` and history."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from pipeline.analysis.documents import REMOTE_DOCUMENTS
from pipeline.analysis.settings import Settings
from pipeline.conventions import Conventions
from pipeline.hcl.parser import parse
from pipeline.sources.modules.remote import Remote
from pipeline.sources.state_folder import StateFolder
from pipeline.sources.tree import Tree
from pipeline.terraform.configs.loader import DeclaredFiles, Documents, Loader
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.roots.computed_sources import computed_source
from pipeline.terraform.roots.environments import environments, roots
from pipeline.terraform.roots.terragrunt.config import UnitOutputs


@dataclass(frozen=True, eq=False)
class Project:
    """A repository's modules, with the settings that say how its root modules are planned."""

    loader: Loader
    settings: Settings
    states: StateFolder | None = None

    @property
    def tree(self) -> Tree:
        return self.loader.tree

    @property
    def conventions(self) -> Conventions:
        return self.settings.conventions

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.settings.provider_schemas)

    def roots(self, folders: Sequence[str] | None = None) -> list[str]:
        """Return the root modules among the folders, by default among all."""
        return roots(self.loader, folders, self.settings.environments, self.conventions)

    def environments(self, root: str, outputs_of: UnitOutputs | None = None) -> list[Environment]:
        stated = self.settings.environments
        found = environments(self.loader, root, stated, self.conventions, outputs_of)
        return [replace(each, stated_tool=self.settings.tool) for each in found]


def open_project(
    tree: Tree,
    settings: Settings,
    remote: Remote | None,
    *,
    documents: Documents | None = None,
    remote_files: DeclaredFiles | None = None,
    legacy: bool = False,
    states: StateFolder | None = None,
) -> Project:
    """Return the project in a tree. Nothing is read until it is asked for.

    `remote` is from `ModuleResolver.remote_for`, or None to follow no source outside the tree.
    Projects that share `documents` parse a file once. With `legacy`, the syntax of Terraform 0.11
    is read too. A remote module is parsed once in a process, however many projects call it.
    `remote_files` is as for `Loader`.
    """
    compute = partial(computed_source, settings.environments, settings.conventions)
    shared = REMOTE_DOCUMENTS if documents is None and not legacy else None
    read = partial(parse, legacy=legacy)
    loader = Loader(tree, remote, documents, read, compute, shared, remote_files)
    return Project(loader, settings, states)
