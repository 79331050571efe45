"""The plans of every root and environment that the difference between two trees can reach."""

from __future__ import annotations

from collections.abc import Iterator, Set
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import groupby
from typing import Literal

from pipeline.analysis.blind_spots import (
    BlindSpot,
    computed_callers,
    given_to_commands,
    handed_over,
    left_out,
    new_providers,
    new_submodule_commit,
    passed_over,
    unread_file,
)
from pipeline.analysis.borrowed_inputs import borrowed_inputs
from pipeline.analysis.changed_files import ChangedFiles, is_prose
from pipeline.analysis.environment_pairs import Pair, doubtful_pairs, environment_pairs
from pipeline.analysis.evidence import with_evidence
from pipeline.analysis.module_groups import module_groups
from pipeline.analysis.project import Project, open_project
from pipeline.analysis.requirements import new_functions, new_versions
from pipeline.analysis.selection import Selection, select_pair
from pipeline.analysis.split_roots import with_split_roots
from pipeline.analysis.state_changes import OutputReaders, other_state
from pipeline.sources.noting import NotingTree
from pipeline.sources.tree import MemoryTree, Unreadable, folder_of, join
from pipeline.terraform.configs.loader import CONFIGURATION_SUFFIXES, Documents, Loader
from pipeline.terraform.configs.mentions import CallMentions
from pipeline.terraform.configs.model import Module, Problem
from pipeline.terraform.configs.tools import Tool
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.changes import Action, Plan, Why
from pipeline.terraform.plan.prediction import Prediction
from pipeline.terraform.plan.static_errors import modules_from
from pipeline.terraform.roots.provider_versions import LOCK_FILE
from pipeline.terraform.roots.workspaces import fixed_workspace, infer_workspaces, reads_workspace
from pipeline.terraform.states.recorded import prior_state
from pipeline.terraform.values.unknowns import symbol_of


@dataclass(frozen=True)
class RootPlan:
    """The plan of one root module in one environment.

    An `added` environment is planned from empty state, a `removed` one to empty source.
    `assumptions` are the defaults that the plan rests on, though a real run may override them.
    `outputs` are the names of those that may change. A kept environment that changes has the
    `prediction` behind its plan, from which moves are worked out.
    """

    root: str
    environment: str
    status: Literal["kept", "added", "removed"]
    plan: Plan
    blind_spots: tuple[BlindSpot, ...] = ()
    assumptions: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    prediction: Prediction | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class TreeDiff:
    """The plans that an edit leads to.

    `unread` has each file that an affected root needs and that failed, with its side.
    `unclaimed` has each changed file that could be an input, and that no root module reads,
    and each call that may lead to a changed folder without being followed.
    `projects` are those before and after the edit, if anything was planned.
    """

    plans: tuple[RootPlan, ...]
    unread: tuple[tuple[str, Problem], ...]
    unclaimed: tuple[BlindSpot, ...] = ()
    projects: tuple[Project, Project] | None = field(default=None, compare=False, repr=False)

    @property
    def unknowns(self) -> int:
        """The number of changes and blind spots that cannot be predicted."""
        within = (each.plan.count(Action.UNKNOWN) + len(each.blind_spots) for each in self.plans)
        return sum(within) + len(self.unclaimed)

    @property
    def refused(self) -> int:
        """The number of plans that Terraform is likely to refuse."""
        return sum(bool(each.plan.errors) for each in self.plans)


def diff_projects(
    old: Project,
    new: Project,
    reinstalled: Set[str] = frozenset(),
    selection: Selection | None = None,
) -> TreeDiff:
    """Return the plan of each environment that the edit reaches. Other folders are not parsed.

    It also reaches the `reinstalled` root modules, whose downloaded modules differ. With a
    `selection`, the one environment that it names is planned, whether the edit reaches it or not.
    """
    changed = ChangedFiles(old.tree, new.tree)
    if not (changed.paths or reinstalled or selection):
        return TreeDiff((), ())
    for tree in (old.tree, new.tree):
        # Any of them may call or read what changes.
        tree.preload(path for path in tree.paths() if path.endswith(CONFIGURATION_SUFFIXES))
    documents: Documents = {}
    before, after = _Side(old, documents), _Side(new, documents)
    planner = _Planner(before, after, changed, reinstalled)
    if selection:
        only = planner.selected(selection)
        return TreeDiff((only,), tuple(planner.unread), (), (before.project, after.project))
    plans = planner.plans()
    unclaimed = map(unread_file, planner.unclaimed(changed.possible_inputs(new.conventions)))
    submodules = map(new_submodule_commit, changed.named_submodules())
    borrowed = borrowed_inputs(before.project, after.project, planner.claimed)
    callers = computed_callers(after.loader, changed.code_folders)
    spots = (*unclaimed, *borrowed, *submodules, *callers)
    return TreeDiff(tuple(plans), tuple(planner.unread), spots, (before.project, after.project))


class _Side:
    """A project before or after the edit, opened on a tree that notes what is read."""

    def __init__(self, project: Project, documents: Documents) -> None:
        self.tree = NotingTree(project.tree)
        self._given, self._documents = project, documents
        self.project = self._open()
        self.loader = self.project.loader
        self.modules = cache(partial(modules_from, self.loader))

    def _open(self) -> Project:
        settings, remote = self._given.settings, self._given.loader.remote
        return open_project(self.tree, settings, remote, documents=self._documents)

    def sources(self, environment: Environment, changed: Set[str]) -> set[str]:
        """Return the changed files that an environment's inputs and settings come from."""
        paths = {*environment.var_files, join(environment.root, LOCK_FILE)}
        if environment.is_terragrunt:
            with self.tree.noted() as read:
                # A loader reads each file once, and units share the files that they include.
                self._open().environments(environment.root)
            # Terragrunt copies all of a unit's files to where it runs Terraform.
            paths |= read | {
                path
                for path in changed
                if folder_of(path) == environment.root != environment.module and not is_prose(path)
            }
        return self.real(paths) & changed

    def real(self, paths: Set[str]) -> set[str]:
        """Return the paths, and the files that those which are symlinks lead to."""
        found = set(paths)
        for path in paths:
            try:
                found.add(self.tree.resolve(path))
            except Unreadable:
                continue
        return found


class _Planner:
    """Plans what an edit reaches, and keeps account of the changed files that are read."""

    def __init__(
        self, old: _Side, new: _Side, changed: ChangedFiles, reinstalled: Set[str]
    ) -> None:
        self._old, self._new, self._changed = old, new, changed
        self._reinstalled = reinstalled
        self._selection: Selection | None = None
        self._predictions: dict[Pair, Prediction] = {}
        self.claimed: set[str] = set()
        self.unread: dict[tuple[str, Problem], None] = {}

    def plans(self) -> list[RootPlan]:
        found = sorted(self._reached(), key=lambda each: each[1].root)
        predicted = [(each.plan, self._predictions.get(pair)) for pair, each in found]
        plans = with_split_roots(predicted, self._new.project.conventions)
        return [replace(each, plan=plan) for (_, each), plan in zip(found, plans, strict=True)]

    def _reached(self) -> Iterator[tuple[Pair, RootPlan]]:
        old, new = self._old.project, self._new.project
        for _, of_root in groupby(environment_pairs(old, new, self._within_reach), _root_of):
            reached = [(pair, plan) for pair in of_root if (plan := self._plan_if_reached(*pair))]
            plans = [plan for _, plan in reached]
            if plans and not any(map(_has_changes, plans)):
                spots = (*plans[0].blind_spots, *self._in_other_workspaces(*reached[0][0]))
                plans[0] = replace(plans[0], blind_spots=spots)
            yield from zip((pair for pair, _ in reached), plans, strict=True)
        for pair in doubtful_pairs(old, new, self._within_reach):
            if plan := self._plan_if_reached(*pair, may_be_library=True):
                yield pair, plan

    def selected(self, selection: Selection) -> RootPlan:
        old, new = self._old.project, self._new.project
        self._selection = selection
        pair = select_pair(old, new, selection, lambda root: root in self._within_reach)
        planned = self._plan_if_reached(*pair)
        assert planned is not None
        return planned

    @cached_property
    def _within_reach(self) -> list[str]:
        """The folders that the edit may affect. Text that both sides have is searched once."""
        mentions: dict[str, CallMentions] = {}
        groups = module_groups(self._old.project, mentions)
        same = {
            at: found for at, found in mentions.items() if not self._changed.changes_code_in(at)
        }
        groups += module_groups(self._new.project, same)
        return self._changed.folders_within_reach(groups, self._reinstalled)

    def _in_other_workspaces(
        self, was: Environment | None, now: Environment | None
    ) -> Iterator[BlindSpot]:
        """Yield a change that only a workspace would see whose name could not be inferred."""
        if not (was and now):
            return
        root = now.root_module(self._new.loader)
        if (
            not any(map(reads_workspace, self._new.modules(root)))
            or any(each.covers(now.root) for each in self._new.project.settings.environments)
            or fixed_workspace(root)
            or infer_workspaces(root, now.variables).exhaustive
        ):
            return
        planned, _ = self._plan(*(replace(each, in_any_workspace=True) for each in (was, now)))
        for change in planned.plan.changes:
            if change.why is not Why.RECURRING and change.declaration:
                reason = f"{change.declaration.address} may change in a workspace that is not known"
                yield BlindSpot(change.declaration.file.path, reason)
                return

    @cached_property
    def _output_readers(self) -> OutputReaders:
        return OutputReaders(self._new.tree)

    def unclaimed(self, paths: list[str]) -> list[str]:
        return [path for path in paths if path not in self.claimed]

    def _plan_if_reached(
        self, was: Environment | None, now: Environment | None, *, may_be_library: bool = False
    ) -> RootPlan | None:
        changed = self._changed
        both = (("before", self._old, was), ("after", self._new, now))
        sides = [(name, side, env) for name, side, env in both if env]
        modules = [
            module
            for _, side, env in sides
            for module in side.modules(env.root_module(side.loader))
        ]
        folders = {m.folder for m in modules if m.tree in (self._old.tree, self._new.tree)}
        sources = {path for _, side, env in sides for path in side.sources(env, changed.paths)}
        is_reached = (
            bool(sources or self._selection)
            or any(env.root in self._reinstalled for _, _, env in sides)
            or not (was and now and _same_inputs(was, now))
            or any(map(changed.changes_code_in, folders))
        )
        if not is_reached and not any(map(changed.may_be_read_in, folders)):
            return None
        planned, read = self._plan(was, now)
        if not (is_reached or read or _has_changes(planned)):
            return None
        if may_be_library and not _is_telling(planned, modules[0], sources):
            return None
        for name, side, env in sides:
            problems = [
                p for module in side.modules(env.root_module(side.loader)) for p in module.problems
            ]
            failed = [p for p in (*problems, *env.problems) if p.status == "failed"]
            self.unread |= dict.fromkeys((name, problem) for problem in failed)
        code = {
            file.path for module in modules if module.folder in folders for file in module.files
        }
        code = (self._old.real(code) | self._new.real(code)) & changed.paths
        spots = [spot for _, _, env in sides for spot in left_out(env, sources or code)]
        if now and now.tool(self._new.loader) is not Tool.OPENTOFU:
            spots += passed_over(modules, changed.paths)
        # A folder that only declares variables plans nothing, whatever files lie below it.
        if spots or any(module.resources or module.calls or module.outputs for module in modules):
            self.claimed |= sources | read
        self.claimed |= code
        if self._selection and self._selection.plan:
            return planned
        return replace(planned, blind_spots=tuple(dict.fromkeys([*spots, *planned.blind_spots])))

    def _plan(self, was: Environment | None, now: Environment | None) -> tuple[RootPlan, set[str]]:
        """Return the plan, and the changed files that it reads or hands over."""
        old, new, changed = self._old, self._new, self._changed.paths
        catalogue, bare = new.project.catalogue, Environment(".", "", ".")
        empty = Loader(MemoryTree({}))
        # A module that only one side can reach would seem to be created or destroyed.
        start, end = (None, None) if any(e and e.lacks_source for e in (was, now)) else (was, now)
        with old.tree.noted() as read_before, new.tree.noted() as read_after:
            origin = start or replace(bare, state=end.state if end else None)
            before = prior_state(old.loader if start else empty, origin, catalogue)
            prediction = Prediction(before, new.loader if end else empty, end or bare, catalogue)
            plan = prediction.plan()
            evaluations = (before.configuration, prediction.after)
            assumptions = sorted({text for each in evaluations for text in _assumptions(each)})
            # Only now, since it reads every variable, and the plan rests on the defaults of few.
            plan = prediction.validated(plan)
            evidenced = with_evidence(plan, prediction, self._selection)
            plan, assumptions = evidenced.plan, [*assumptions, *evidenced.assumptions]
            outputs = [each for each in prediction.outputs() if not each.is_same]
            spots = [spot for each in evaluations for spot in handed_over(each, changed)]
            spots += given_to_commands(end or bare, changed)
            if self._changed.has_data:
                for each in evaluations:
                    _evaluate_named_values(each)
        read = ((read_before | read_after) & changed) | {spot.path for spot in spots}
        if was and now:
            spots += new_providers(old.loader, was, new.loader, now)
            spots += other_state(old.loader, was, new.loader, now)
            if stored := [each.name for each in outputs if each.before is not None]:
                spots += self._output_readers.of(now, stored)
            assumptions += _newly_required(*evaluations)
        earlier = old.modules(start.root_module(old.loader)) if start else []
        later = new.modules(end.root_module(new.loader)) if end else []
        assumptions += new_versions(earlier, later) if start else []
        if end and plan.changes:
            self._predictions[was, now] = prediction
        known = now or was
        assert known is not None
        planned = RootPlan(
            known.root,
            known.name,
            "kept" if was and now else "added" if now else "removed",
            plan,
            (
                *(spots if was and now else ()),
                *new_functions(earlier, later),
                *evidenced.blind_spots,
            ),
            tuple(assumptions),
            tuple(each.name for each in outputs),
            prediction if start and end and plan.changes else None,
        )
        if real := self._selection and self._selection.plan:
            # What the source leaves open, the plan has settled.
            gaps = evidenced.blind_spots
            planned = replace(planned, blind_spots=gaps, assumptions=(), outputs=real.outputs)
        return planned, read


def _root_of(pair: Pair) -> str:
    return next(each.root for each in reversed(pair) if each)


def _has_changes(planned: RootPlan) -> bool:
    return any(change.why is not Why.RECURRING for change in planned.plan.changes)


def _is_telling(planned: RootPlan, root: Module, inputs: Set[str]) -> bool:
    """Return whether to show the plan of a folder that may only be a library.

    A library leaves much unknown for want of a caller's inputs, which is no fault of the edit.
    """
    changes = planned.plan.changes
    if inputs or root.of_kind("provider") or any(each.is_surely_collateral for each in changes):
        return True
    is_settled = not (
        planned.plan.errors or planned.blind_spots or planned.plan.count(Action.UNKNOWN)
    )
    return is_settled and _has_changes(planned)


def _newly_required(before: Evaluation, after: Evaluation) -> list[str]:
    """Return an assumption for each variable that a run must now be given from outside."""

    def unset(evaluation: Evaluation) -> set[str]:
        required = evaluation.root.module.required_variables
        return required.difference(evaluation.environment.variables)

    return [f"some value for var.{name}" for name in sorted(unset(after) - unset(before))]


def _assumptions(evaluation: Evaluation) -> Iterator[str]:
    """Yield the defaults that what has been evaluated so far rests on."""
    environment = evaluation.environment
    yield from environment.assumptions
    for variable in evaluation.root.variables_read():
        if variable.name not in environment.variables and "default" in variable.body.arguments:
            yield f"the default of {variable.address}"


def _evaluate_named_values(evaluation: Evaluation) -> None:
    """Evaluate what no resource needs, so that a file which only it reads is known to be read."""
    for module in evaluation.modules():
        for name in module.module.locals:
            module.local(name)
        for name in module.module.outputs:
            module.output(name)


def _same_inputs(was: Environment, now: Environment) -> bool:
    def inputs(environment: Environment) -> object:
        values = {name: symbol_of(given.value) for name, given in environment.variables.items()}
        return environment.module, environment.workspace, values, environment.problems

    return inputs(was) == inputs(now)
