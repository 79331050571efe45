"""A group of modules with its environments and lineage: what an audit and a fix both start from."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from functools import partial

from pipeline.analysis.project import Project
from pipeline.terraform.configs.meta_arguments import is_toggle
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.lineage.repetitions import Repetition, repetitions


@dataclass(frozen=True, eq=False)
class TracedGroup:
    """`modules` are the project's own. `repetitions` also has those of remote modules they call."""

    project: Project
    modules: Sequence[Module]
    environments: Sequence[Environment]
    lineage: Lineage
    repetitions: Sequence[Repetition]


def trace_group(project: Project, folders: Sequence[str]) -> TracedGroup:
    """Return the traced folders, which must include every caller of each: see `module_groups`."""
    modules = [project.loader.module(folder) for folder in folders]
    # Findings and fixes are about modules as written, so what a unit adds to one is set aside.
    environments = [
        replace(each, assembled=None)
        for root in project.roots(folders)
        for each in project.environments(root)
    ]
    is_example = project.conventions.is_example
    lineage = Lineage(project.loader, project.catalogue, modules, environments, is_example)
    traced = repetitions(lineage, partial(_matters, _under_repeated_calls(lineage)))
    return TracedGroup(project, modules, environments, lineage, traced)


def _matters(repeated: Set[Module], module: Module, declaration: Declaration) -> bool:
    """Return whether a block is worth tracing. Most of a remote module's are not.

    Every group that calls one would trace it anew, and its own faults are not the caller's. What
    counts is a block that may have several instances, the `count` of an audited library, and
    anything that a `repeated` module may select with the index that it is handed.
    """
    if module.package is None or module in repeated or _may_be_several(declaration):
        return True
    return module.is_audited and declaration.count is not None


def _may_be_several(declaration: Declaration) -> bool:
    count = declaration.count
    return declaration.for_each is not None or (count is not None and not is_toggle(count.expr))


def _under_repeated_calls(lineage: Lineage) -> set[Module]:
    found: set[Module] = set()
    while more := {
        module
        for module, calls in lineage.callers.items()
        if module not in found
        if any(caller in found or _may_be_several(call) for caller, call in calls)
    }:
        found |= more
    return found
