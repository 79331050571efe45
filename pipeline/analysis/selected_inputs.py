"""Values for a root module's variables from `--var-file`, `--var` and a plan file."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pipeline.analysis.project import Project
from pipeline.errors import UserError
from pipeline.hcl.parser import parse_expression
from pipeline.hcl.syntax import HclError, Name, ungroup
from pipeline.sources.folder import FolderTree
from pipeline.sources.tree import join
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.evaluation.environment import Environment, Input
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.evaluation.stored import stored_value
from pipeline.terraform.evaluation.variables import as_declared, flag
from pipeline.terraform.plan.comparison import loosened, same
from pipeline.terraform.roots.inputs import Inputs
from pipeline.terraform.states.plan_file import PlanFile
from pipeline.terraform.values.model import EvalError, Value
from pipeline.terraform.values.types import PRIMITIVES

COMMAND_LINE = "--var"


def with_inputs(
    project: Project,
    environment: Environment,
    options: Sequence[Path | tuple[str, str]],
    folders: Sequence[Path],
    sides: Sequence[Project],
) -> Environment:
    """Return the environment with each file or variable in turn on top of its own."""
    module = environment.root_module(project.loader)
    inputs = Inputs(project.loader, module, dict(environment.variables))
    loaded = []
    source = Evaluation(project.loader, environment, project.catalogue)
    for given in options:
        if isinstance(given, tuple):
            name, text = given
            if declaration := module.variables.get(name) or environment.added_variable(name):
                inputs.variables[name] = Input(_parsed(declaration, text, source), COMMAND_LINE)
        elif (path := _in_repository(given, environment.root, folders, sides)) is None:
            _add_outside_file(inputs, given)
        elif path in project.tree.paths():
            inputs.add_file(path)
            loaded.append(path)
    return replace(
        environment,
        variables=inputs.variables,
        problems=(*environment.problems, *inputs.problems),
        var_files=(*environment.var_files, *loaded),
    )


def _in_repository(
    given: Path, root: str, folders: Sequence[Path], sides: Sequence[Project]
) -> str | None:
    """Return the file's path in the repository, if it is there: the edit may change it."""
    place, tops = given.resolve(), [folder.resolve() for folder in folders]
    paths = [place.relative_to(top).as_posix() for top in tops if place.is_relative_to(top)]
    if not given.exists():
        paths += [posixpath.normpath(join(start, given.as_posix())) for start in (root, ".")]
    return next((p for p in paths if any(p in side.tree.paths() for side in sides)), None)


def _add_outside_file(inputs: Inputs, path: Path) -> None:
    if not path.is_file():
        raise UserError(f"--var-file {path}: there is no such file")
    real = path.resolve()
    found = Inputs(inputs.loader, inputs.module)
    found.add_document(inputs.loader.document(FolderTree(real.parent, ""), real.name))
    for problem in found.problems:
        raise UserError(f"--var-file {problem._replace(path=str(path))}")
    # Without its `argument`, nothing takes the file for one that it could edit.
    inputs.variables |= {n: Input(e.value, str(path), e.line) for n, e in found.variables.items()}


def _parsed(variable: Declaration, text: str, source: Evaluation) -> Value:
    """Return the value of `--var`: the text itself, unless the type asks for an expression."""
    constraint = variable.body.arguments.get("type")
    type_ = ungroup(constraint.expr) if constraint else None
    is_text = type_ is None or (isinstance(type_, Name) and type_.name in PRIMITIVES)
    # Neither error is quoted, as it may repeat the value.
    try:
        value = text if is_text else evaluate_constant(parse_expression(text))
    except (HclError, EvalError):
        raise UserError(
            f'--var {variable.name}: its type needs a constant expression, such as ["a", "b"]'
        ) from None
    try:
        as_declared(variable, value, source)
    except EvalError:
        raise UserError(f"--var {variable.name}: the value does not fit its type") from None
    return value


def with_planned_inputs(
    plan: PlanFile, sides: Mapping[Project, Environment], new: Project, knows_workspace: bool
) -> dict[Project, Environment]:
    """Return each side's environment with the plan's variables that its source does not give.

    Those were passed to the plan, and so most likely to the last apply too.
    """
    source = Evaluation(new.loader, sides[new], new.catalogue)
    passed = {}
    for name, variable in source.root.module.variables.items():
        if name in plan.variables and not flag(variable, "ephemeral"):
            value = stored_value(plan.variables[name], wraps=False)
            try:
                planned = loosened(as_declared(variable, value, source))
            except EvalError:
                continue
            if not same(loosened(source.root.variable(name)), planned):
                passed[name] = Input(value, plan.name)
    return {
        side: replace(
            each, variables={**each.variables, **passed}, in_any_workspace=not knows_workspace
        )
        for side, each in sides.items()
    }
