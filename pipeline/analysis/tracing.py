"""A group of modules with its environments and lineage: what an audit and a fix both start from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pipeline.analysis.project import Project
from pipeline.terraform.configs.model import Module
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
    lineage = Lineage(project.loader, project.catalogue, modules, environments)
    return TracedGroup(project, modules, environments, lineage, repetitions(lineage))
