"""Which root modules take a file as data, so that editing or adding it changes their plans."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress

from pipeline.analysis.blind_spots import given_paths
from pipeline.analysis.changed_files import code_files
from pipeline.analysis.module_groups import ModuleGroup, module_groups
from pipeline.analysis.project import Project, open_project
from pipeline.analysis.settings import Settings
from pipeline.sources.noting import NotingTree
from pipeline.sources.tree import Tree, Unreadable, folder_of, overview
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.static_errors import modules_from

# These only spare work: evaluation then shows what is read.
_WHOLE_FOLDER = rb'source_dir\s*=\s*(?:"(?:\$\{path\.\w+\})?[./]*"|path\.)'
_LISTS = re.compile(rb"fileset|fileexists|" + _WHOLE_FOLDER)
_LISTS_CODE = re.compile(rb'fileset\s*\((?!.*\.(?!tf|tofu|hcl)\w+"\s*\))|' + _WHOLE_FOLDER)
_NAMES_CODE = re.compile(rb'\.(?:tf|tofu|tfvars|hcl)"')
_UNIT_READS_CODE = re.compile(rb'\bfile\w*\s*\(.*\.(?:tf|tofu|tfvars)"')


@overview
def reader_of_code(tree: Tree, *paths: str) -> tuple[str, str] | None:
    """Return one of the files of code or variables, with a root module that takes it as data."""
    real = [tree.resolve(path) for path in paths]
    found = (each for folder in _may_read_code(tree) for each in _readers(tree, folder, *real))
    return next(found, None)


def reader_of_new(project: Project, paths: Set[str]) -> tuple[str, str] | None:
    """Return one of the files, were they added, with a root module that would see it."""
    folders = {folder_of(path) for path, text in code_files(project.tree) if _LISTS.search(text)}
    if not (paths and folders):
        return None
    tree = _TreeWithMore(project.tree, paths)
    noting = open_project(tree, project.settings, project.loader.remote)
    groups = (each for each in module_groups(noting) if folders.intersection(each))
    for use in (use for group in groups for use in _uses(noting, tree, group)):
        if seen := use.among(paths):
            return seen[0], use.root
    return None


class _TreeWithMore(NotingTree):
    """A tree in whose folders `fileset` and `fileexists` also look at some files that it lacks."""

    def __init__(self, tree: Tree, more: Set[str]) -> None:
        super().__init__(tree)
        self._more = more

    def below(self, folder: str) -> Sequence[str]:
        names = (posixpath.relpath(f"/{path}", f"/{self.resolve(folder)}") for path in self._more)
        return [*super().below(folder), *(name for name in names if not name.startswith("../"))]


class _Use:
    """The files that one environment reads, lists or hands to a data source."""

    def __init__(
        self, project: Project, tree: NotingTree, environment: Environment, read: Set[str]
    ) -> None:
        self.root = environment.root
        # Loaded first, so that reading them as code is not noted.
        modules = modules_from(project.loader, environment.root_module(project.loader))
        own = {file.path for module in modules for file in module.files}
        own |= {*environment.var_files, *(given.path for given in environment.variables.values())}
        self._evaluation = Evaluation(project.loader, environment, project.catalogue)
        with tree.noted() as noted:
            _evaluate_all(self._evaluation)
        self._read = noted | {path for path in read - own if not path.endswith(".hcl")}

    def among(self, paths: Iterable[str]) -> list[str]:
        wanted = sorted(paths)
        given = given_paths(self._evaluation, wanted)
        to_data = {path for path, reader in given if reader.declaration.kind == "data"}
        return [path for path in wanted if path in self._read or path in to_data]


def _uses(project: Project, tree: NotingTree, group: ModuleGroup) -> Iterator[_Use]:
    for root in project.roots(group):
        if not project.conventions.is_example(root):
            with tree.noted() as read:
                environments = project.environments(root)
            for each in environments:
                yield _Use(project, tree, each, read if each.is_terragrunt else set())


def _evaluate_all(evaluation: Evaluation) -> None:
    for module in evaluation.modules():
        for name in module.module.outputs:
            module.output(name)
        for block in module.blocks():
            for instance in block.instances():
                instance.arguments()


@overview
def _may_read_code(tree: Tree) -> list[str]:
    def may_read(path: str, text: bytes) -> bool:
        if path.endswith(".hcl"):
            return bool(_UNIT_READS_CODE.search(text))
        return bool(_NAMES_CODE.search(text) or _LISTS_CODE.search(text))

    return sorted({folder_of(path) for path, text in code_files(tree) if may_read(path, text)})


def _readers(tree: Tree, folder: str, *paths: str) -> Iterator[tuple[str, str]]:
    for group in (each for each in _opened(tree)[2] if folder in each):
        for use in _uses_in(tree, *group):
            yield from ((path, use.root) for path in use.among(paths))


@overview
def _opened(tree: Tree) -> tuple[Project, NotingTree, list[ModuleGroup]]:
    project = open_project(noting := NotingTree(tree), Settings(), None)
    return project, noting, module_groups(project)


@overview
def _uses_in(tree: Tree, *group: str) -> list[_Use]:
    project, noting, _ = _opened(tree)
    with suppress(Unreadable):
        return list(_uses(project, noting, group))
    return []
