"""The plans of every root and environment that the difference between two trees can reach."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pipeline.analysis.environment_pairs import environment_pairs
from pipeline.analysis.module_groups import module_groups
from pipeline.analysis.project import Project, open_project
from pipeline.sources.tree import MemoryTree, Tree, Unreadable, folder_of, join
from pipeline.terraform.configs.loader import VARIABLE_SUFFIXES, Loader, is_configuration
from pipeline.terraform.configs.model import Module, Problem
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.plan.changes import Plan
from pipeline.terraform.plan.prediction import Prediction
from pipeline.terraform.states.inferred import InferredState
from pipeline.terraform.values.unknowns import symbol_of

_READS_FILES = re.compile(rb"file\w*\s*\(")
_LEAVES_FOLDER = re.compile(r"\.\.[/\\\"]|dirname\s*\(")
_INPUT_SUFFIXES = (*VARIABLE_SUFFIXES, ".hcl")


@dataclass(frozen=True)
class RootPlan:
    """The plan of one root module in one environment.

    An `added` environment is planned from empty state, a `removed` one to empty source.
    """

    root: str
    environment: str
    status: Literal["kept", "added", "removed"]
    plan: Plan


@dataclass(frozen=True)
class TreeDiff:
    """The plans that an edit leads to.

    `unread` has each file that an affected root needs and that failed, with its side.
    """

    plans: tuple[RootPlan, ...]
    unread: tuple[tuple[str, Problem], ...]


def diff_projects(old: Project, new: Project) -> TreeDiff:
    """Return the plan of each environment that the edit reaches. Other folders are not parsed."""
    edit = _Edit(old.tree, new.tree)
    groups = [*module_groups(old), *module_groups(new)] if edit.paths else []
    folders = edit.folders_within_reach(groups)
    plans: list[RootPlan] = []
    unread: list[tuple[str, Problem]] = []
    for was, now in environment_pairs(old, new, folders):
        sides = (("before", old, was), ("after", new, now))
        modules = {name: _modules(side.loader, env) for name, side, env in sides if env}
        if was and now and _same_inputs(was, now) and not edit.reaches(now.root, modules.values()):
            continue
        plans.append(_plan(old, was, new, now))
        for name, _, env in sides:
            problems = [p for module in modules.get(name, ()) for p in module.problems]
            problems += env.problems if env else ()
            unread += [(name, problem) for problem in problems if problem.status == "failed"]
    return TreeDiff(tuple(plans), tuple(dict.fromkeys(unread)))


class _Edit:
    def __init__(self, before: Tree, after: Tree) -> None:
        self._trees = (before, after)
        paths = {*before.paths(), *after.paths()}
        self.paths = {path for path in paths if _content(before, path) != _content(after, path)}
        code = {path for path in self.paths if is_configuration(path.rpartition("/")[2])}
        self._code_folders = set(map(folder_of, code))
        self._data = self.paths - code

    @cached_property
    def _moves_a_link(self) -> bool:
        return any(tree.link_target(path) for tree in self._trees for path in self._data)

    def folders_within_reach(self, groups: Sequence[Sequence[str]]) -> list[str]:
        """Return the folders that the edit may affect.

        They come as whole groups, so that each side can tell its root modules from the rest.
        """
        is_everywhere = self._moves_a_link or any(p.endswith(_INPUT_SUFFIXES) for p in self._data)
        found = {f for group in groups for f in group if is_everywhere or self._may_reach(f)}
        size = -1
        while size < len(found):
            size = len(found)
            found.update(*[group for group in groups if not found.isdisjoint(group)])
        return sorted(found)

    def _may_reach(self, folder: str) -> bool:
        if folder in self._code_folders:
            return True
        return bool(self._data) and any(_reads_files(tree, folder) for tree in self._trees)

    def reaches(self, root: str, sides: Iterable[list[Module]]) -> bool:
        modules = [module for side in sides for module in side]
        folders = {module.folder for module in modules}
        if self._moves_a_link or folders & self._code_folders:
            return True
        if not self._data or not any(_reads_files(m.tree, m.folder) for m in modules):
            return False
        is_below = any(p.startswith(join(folder, "")) for p in self._data for folder in folders)
        paths = [join(root, name) for name in self._trees[1].names(root)]
        paths += [file.path for module in modules for file in module.files]
        texts = (_source(self._trees[1], path).decode(errors="replace") for path in paths)
        return is_below or root not in folders or any(map(_LEAVES_FOLDER.search, texts))


def _content(tree: Tree, path: str) -> str:
    try:
        return tree.digest(path)
    except Unreadable as error:
        return str(error)


def _source(tree: Tree, path: str) -> bytes:
    is_source = is_configuration(path.rpartition("/")[2]) or path.endswith(_INPUT_SUFFIXES)
    try:
        return tree.read(path) if is_source else b""
    except Unreadable:
        return b""


def _reads_files(tree: Tree, folder: str) -> bool:
    return any(_READS_FILES.search(_source(tree, join(folder, n))) for n in tree.names(folder))


def _modules(loader: Loader, environment: Environment) -> list[Module]:
    modules = [loader.module(environment.module)]
    for module in modules:
        children = dict.fromkeys(loader.child(module, call) for call in module.calls.values())
        modules += [c for c in children if isinstance(c, Module) and c not in modules]
    return modules


def _same_inputs(was: Environment, now: Environment) -> bool:
    def inputs(environment: Environment) -> object:
        values = {name: symbol_of(given.value) for name, given in environment.variables.items()}
        return environment.module, environment.workspace, values, environment.problems

    return inputs(was) == inputs(now)


def _plan(old: Project, was: Environment | None, new: Project, now: Environment | None) -> RootPlan:
    empty, bare = open_project(MemoryTree({}), new.settings, None), Environment(".", "", ".")
    before = InferredState((old if was else empty).loader, was or bare, new.catalogue)
    plan = Prediction(before, (new if now else empty).loader, now or bare, new.catalogue).plan()
    if now:
        return RootPlan(now.root, now.name, "kept" if was else "added", plan)
    assert was is not None
    return RootPlan(was.root, was.name, "removed", plan)
