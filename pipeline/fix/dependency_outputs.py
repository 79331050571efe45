"""Works out the collections that a Terragrunt unit takes from a `dependency`, from its source.

They are right only if that unit was last applied as it is written, so they count as guesses.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cache, partial

from pipeline.analysis.project import Project
from pipeline.fix.usage import ModuleUsage
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.roots.terragrunt.config import DEPENDENCY, UnitOutputs
from pipeline.terraform.roots.terragrunt.units import is_unit
from pipeline.terraform.values.model import Cause, Map, Reason, Sensitive, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import reasons_in, symbol_of

_FROM_A_DEPENDENCY = Reason(Cause.OUTSIDE, DEPENDENCY)


def with_dependency_outputs(usage: ModuleUsage) -> ModuleUsage:
    """Return the usage with those collections among its units' inputs."""
    group = usage.group
    if not usage.positions.positional:
        return usage
    outputs_of = cache(partial(_outputs, group.project))
    filled = [_filled(group.project, each, outputs_of) for each in group.environments]
    if filled == list(group.environments):
        return usage
    return ModuleUsage(replace(group, environments=filled), usage.others, usage.secrets)


def _filled(project: Project, environment: Environment, outputs_of: UnitOutputs) -> Environment:
    inputs = environment.variables.items()
    lacking = [name for name, given in inputs if _FROM_A_DEPENDENCY in reasons_in(given.value)]
    if environment.state or not lacking:
        return environment
    informed = {each.name: each for each in project.environments(environment.root, outputs_of)}
    variables = informed.get(environment.name, environment).variables
    found = {
        name: replace(given, assumptions=(*given.assumptions, DEPENDENCY))
        for name in lacking
        if (given := variables.get(name)) and isinstance(given.value, Seq | Map)
    }
    if not found:
        return environment
    sure = environment.without_assumptions()
    return replace(
        environment,
        variables={**environment.variables, **found},
        unassumed={**environment.unassumed, **{name: sure[name] for name in found}},
    )


def _outputs(project: Project, folder: str) -> Map | None:
    if not (project.tree.is_folder(folder) and is_unit(project.loader, folder)):
        return None
    match project.environments(folder):
        case [only] if not only.problems and only.root_module(project.loader).is_complete:
            root = Evaluation(project.loader, only, project.catalogue).root
            return Map({name: _stored(folder, root.output(name)) for name in root.module.outputs})
    return None


def _stored(folder: str, value: Value) -> Value:
    """Return the value as a reader of the state has it: known at plan time, but not to us."""
    if isinstance(value, Unknown | Sensitive):
        return Unknown((folder, symbol_of(value)), frozenset([_FROM_A_DEPENDENCY]))
    if isinstance(value, Seq):
        return Seq(tuple(_stored(folder, item) for item in value.items))
    if isinstance(value, Map):
        return Map({key: _stored(folder, item) for key, item in value.items.items()})
    return value
