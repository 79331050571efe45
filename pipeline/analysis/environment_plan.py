"""Plans one environment across an edit, and notes what that reads and takes for granted."""

from __future__ import annotations

from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import NamedTuple

from pipeline.analysis.blind_spots import (
    given_to_commands,
    handed_over,
    new_providers,
)
from pipeline.analysis.changed_files import ChangedFiles, is_prose
from pipeline.analysis.environment_pairs import Pair
from pipeline.analysis.evidence import with_evidence
from pipeline.analysis.project import Project, open_project
from pipeline.analysis.requirements import new_functions, new_versions
from pipeline.analysis.root_plans import RootPlan
from pipeline.analysis.selection import Selection
from pipeline.analysis.state_changes import OutputReaders, other_state
from pipeline.sources.noting import NotingTree
from pipeline.sources.tree import MemoryTree, Unreadable, folder_of, join
from pipeline.terraform.configs.loader import Documents, Loader
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.prediction import Prediction
from pipeline.terraform.plan.static_errors import modules_from
from pipeline.terraform.roots.provider_versions import LOCK_FILE
from pipeline.terraform.states.recorded import prior_state


class Side:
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


@dataclass(frozen=True)
class BothSides:
    """Both sides of an edit, and the files in which they differ."""

    old: Side
    new: Side
    changed: ChangedFiles

    @cached_property
    def output_readers(self) -> OutputReaders:
        return OutputReaders(self.new.tree)


class Planned(NamedTuple):
    """A plan, the changed files that it reads or hands over, and the prediction of any change."""

    root_plan: RootPlan
    read: set[str]
    prediction: Prediction | None


def plan_environment(edit: BothSides, pair: Pair, selection: Selection | None) -> Planned:
    """Return the plan that takes an environment from before the edit to after it."""
    (was, now), old, new, changed = pair, edit.old, edit.new, edit.changed.paths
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
        evidenced = with_evidence(plan, prediction, selection)
        plan, assumptions = evidenced.plan, [*assumptions, *evidenced.assumptions]
        outputs = [each for each in prediction.outputs() if not each.is_same]
        spots = [spot for each in evaluations for spot in handed_over(each, changed)]
        spots += given_to_commands(end or bare, changed)
        if edit.changed.has_data:
            for each in evaluations:
                _evaluate_named_values(each)
    read = ((read_before | read_after) & changed) | {spot.path for spot in spots}
    if was and now:
        spots += new_providers(old.loader, was, new.loader, now)
        spots += other_state(old.loader, was, new.loader, now)
        if stored := [each.name for each in outputs if each.before is not None]:
            spots += edit.output_readers.of(now, stored)
        assumptions += _newly_required(*evaluations)
    earlier = old.modules(start.root_module(old.loader)) if start else []
    later = new.modules(end.root_module(new.loader)) if end else []
    assumptions += new_versions(earlier, later) if start else []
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
    if real := selection and selection.plan:
        # What the source leaves open, the plan has settled.
        gaps = evidenced.blind_spots
        planned = replace(planned, blind_spots=gaps, assumptions=(), outputs=real.outputs)
    return Planned(planned, read, prediction if end and plan.changes else None)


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
