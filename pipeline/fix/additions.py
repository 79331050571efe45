"""What a fix adds to a module or its inputs, set apart from what was there and must be kept."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from pipeline.analysis.project import Project
from pipeline.terraform.configs.loader import Loader, is_configuration
from pipeline.terraform.configs.model import Argument, Declaration
from pipeline.terraform.configs.overlay import RepoPath
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.values.model import Cause, Value
from pipeline.terraform.values.unknowns import reasons_in, unmark

Named = TypeVar("Named")


def with_added_inputs(
    environment: Environment, project: Project, loader: Loader, edited: Iterable[RepoPath]
) -> Environment:
    """Return the environment with the variables as its files now set them.

    A file may be edited to set or reshape one, or may already name one that was not declared.
    """
    paths = {at.path for at in edited if not is_configuration(at.path.rpartition("/")[2])}
    old, new = (each.module(environment.module).variables for each in (project.loader, loader))
    is_edited = any(given.path in paths for given in environment.variables.values())
    if not is_edited and new.keys() <= old.keys():
        return environment
    for fresh in replace(project, loader=loader).environments(environment.root):
        if fresh.name == environment.name:
            reread = {(n, each.path) for n, each in fresh.variables.items() if each.path in paths}
            kept = {n: v for n, v in environment.variables.items() if (n, v.path) not in reread}
            return replace(environment, variables={**fresh.variables, **kept})
    return environment


def paired(
    before: Iterable[tuple[str, Named]], after: Iterable[tuple[str, Named]]
) -> Iterator[tuple[str, Named, Named | None]]:
    """Yield each old item with its name and the new one of that name, if it is still there.

    Items of one name are paired in order.
    """
    kept = dict(_numbered(after))
    return ((name, item, kept.get((name, n))) for (name, n), item in _numbered(before))


def _numbered(items: Iterable[tuple[str, Named]]) -> Iterator[tuple[tuple[str, int], Named]]:
    seen: Counter[str] = Counter()
    for name, item in items:
        seen[name] += 1
        yield (name, seen[name]), item


def failing_additions(before: ModuleInstance, new: ModuleInstance) -> Iterator[Declaration]:
    """Yield the added local values that fail, and the blocks with an added condition that does.

    One that only holds the error of an older local value adds no failure.
    """
    old = before.module
    for name, local in new.module.locals.items():
        errors = set() if name in old.locals else _errors(new.local(name))
        if errors and errors.difference(*(_errors(before.local(each)) for each in old.locals)):
            yield local
    for address, block in new.module.resources.items():
        had = len(_preconditions(old.resources[address])) if address in old.resources else 0
        for condition in _preconditions(block)[had:]:
            scopes = (instance.scope for instance in new.block_for(block).instances())
            if any(unmark(scope.attempt(condition.expr)) is False for scope in scopes):
                yield block


def _errors(value: Value) -> set[str]:
    """Return the value's errors without their lines, which an edit may shift."""
    errors = (each for each in reasons_in(value) if each.cause is Cause.ERROR)
    return {each.subject.rstrip("0123456789)") for each in errors}


def _preconditions(block: Declaration) -> list[Argument]:
    arguments = block.meta.all_arguments()
    return [each for name, each in arguments if name == "lifecycle.precondition.condition"]
