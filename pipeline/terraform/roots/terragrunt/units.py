"""Terragrunt units: which module each one runs, and with what inputs."""

from __future__ import annotations

from dataclasses import replace

from pipeline.hcl.syntax import Call, Expr, GetAttr, Name, ObjectOf, ungroup, walk
from pipeline.sources.tree import join
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Argument, Problem, SourceFile
from pipeline.terraform.evaluation.environment import Input
from pipeline.terraform.roots.inputs import Inputs, assignments
from pipeline.terraform.roots.layout import TERRAGRUNT_FILE, in_loading_order, is_above_terragrunt
from pipeline.terraform.roots.terragrunt.config import (
    NotUnderstood,
    TerragruntConfig,
    Unit,
    UnitOutputs,
)
from pipeline.terraform.roots.terragrunt.constructs import doubts
from pipeline.terraform.roots.terragrunt.extra_arguments import (
    ExtraArgument,
    VariableArgument,
    extra_arguments,
)
from pipeline.terraform.roots.terragrunt.merging import merged
from pipeline.terraform.roots.terragrunt.passing import received
from pipeline.terraform.roots.terragrunt.sources import module_of, source_of
from pipeline.terraform.roots.terragrunt.working_folder import WorkingFolder
from pipeline.terraform.values.model import Cause, Map, Reason, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import derived, peel, reasons_in, symbol_of

_MAX_DEPTH = 20
_GUESSED = Reason(Cause.INPUT, "an environment variable")
_NULLS_FILE = ".terragrunt-null-vars.auto.tfvars.json"


def is_unit(loader: Loader, folder: str) -> bool:
    """Return whether Terragrunt is run in the folder.

    A `terragrunt.hcl` above others is there to be included, unless it includes one itself.
    """
    if TERRAGRUNT_FILE not in loader.tree.names(folder):
        return False
    if not is_above_terragrunt(loader.tree, folder):
        return True
    file = loader.document(loader.tree, join(folder, TERRAGRUNT_FILE))
    return isinstance(file, Problem) or any(b.type == "include" for b in file.document.blocks)


def source_folder(loader: Loader, folder: str) -> str | None:
    """Return the folder whose Terraform files a unit runs.

    None if it is no unit or they are elsewhere.
    """
    return source_of(Unit(loader, folder)).folder if is_unit(loader, folder) else None


def unit_inputs(loader: Loader, folder: str, outputs_of: UnitOutputs | None = None) -> Inputs:
    """Return everything that Terragrunt hands to Terraform, declared or not: it may generate
    variables.
    """
    unit = Unit(loader, folder, outputs_of=outputs_of)
    source = source_of(unit)
    module = module_of(unit, source)
    empty = Inputs(loader, module or loader.module(folder), source=module)
    inputs = _inputs(unit, empty.copy())
    if unit.guesses:
        # What a second pass cannot tell without the guesses is what rests on them.
        strict = Unit(loader, folder, may_guess=False, outputs_of=outputs_of)
        unguessed = _inputs(strict, empty.copy())
        if isinstance(value := source_of(strict).value, Unknown) and value != source.value:
            unguessed.add_unknown(value, source.path, source.line)
        for problem in sorted(set(strict.problems).difference(unit.problems), key=str):
            unguessed.add_unknown(
                derived(str(problem), reason=_GUESSED), problem.path, problem.line
            )
        _add_assumptions(inputs, unguessed, unit.guesses)
    return inputs


def _add_assumptions(inputs: Inputs, unguessed: Inputs, guesses: set[str]) -> None:
    """Say of each input which guesses it rests on, and what is known of it without them."""
    for name, other in unguessed.variables.items():
        given = inputs.variables.get(name)
        if given is None or symbol_of(given.value) != symbol_of(other.value):
            named = guesses & {reason.subject for reason in reasons_in(other.value)}
            assumptions = tuple(sorted(named or guesses))
            inputs.unassumed[name] = replace(other, assumptions=assumptions)
            if given:
                inputs.variables[name] = replace(given, assumptions=assumptions)


def _inputs(unit: Unit, inputs: Inputs) -> Inputs:
    """Fill the inputs in Terraform's order: the environment, automatic files, then flags."""
    source = inputs.module
    folder = WorkingFolder(unit, source)
    inputs.module = folder.module()
    inputs.problems += [each for each in inputs.module.problems if each not in source.problems]
    extra = list(extra_arguments(unit))
    arguments = [each for each in extra if isinstance(each, ExtraArgument)]
    unsure = [
        *doubts(unit, source),
        *folder.doubts,
        *(e for e in extra if isinstance(e, NotUnderstood)),
    ]
    given = _merged_inputs(unit, inputs)
    for name, each in given.items():
        value = received(inputs.module.variables.get(name), each.value)
        is_as_written = isinstance(value, (Seq, Map)) == isinstance(each.value, (Seq, Map))
        inputs.variables[name] = replace(
            each, value=value, argument=each.argument if is_as_written else None
        )
    for argument in filter(_is_in_environment, arguments):
        unsure += _add_argument(inputs, folder, argument)
    for name in in_loading_order([*folder.names(), _NULLS_FILE]):
        if name == _NULLS_FILE:
            inputs.variables |= {n: each for n, each in given.items() if each.value is None}
        else:
            _add_file(inputs, folder, name)
    for argument in (each for each in arguments if not _is_in_environment(each)):
        unsure += _add_argument(inputs, folder, argument)
    for doubt in unsure:
        reason = Reason(Cause.UNSUPPORTED, str(doubt.problem))
        is_explained = isinstance(doubt.evidence, Unknown) and not doubt.line
        unknown = derived("doubt", doubt.evidence, reason=None if is_explained else reason)
        inputs.add_unknown(unknown, doubt.path, doubt.line)
    # A file that could not be read has its own problem, which says why.
    has_failed = any(problem.status == "failed" for problem in unit.problems)
    news = [
        e.problem
        for e in unsure
        if not (has_failed and isinstance(e.evidence, Unknown) and not e.line)
    ]
    inputs.problems = list(dict.fromkeys([*unit.problems, *news, *inputs.problems]))
    return inputs


def _is_in_environment(argument: ExtraArgument) -> bool:
    return isinstance(argument.setting, VariableArgument) and argument.setting.is_in_environment


def _add_argument(
    inputs: Inputs, folder: WorkingFolder, argument: ExtraArgument
) -> list[NotUnderstood]:
    setting, path, line = argument
    if isinstance(setting, VariableArgument):
        value = received(inputs.module.variables.get(setting.name), setting.text)
        inputs.variables[setting.name] = Input(value, path, line)
    elif not _add_file(inputs, folder, setting.name):
        return [
            NotUnderstood(path, line, "a variables file is not in the repository", setting.name)
        ]
    return []


def _add_file(inputs: Inputs, folder: WorkingFolder, name: str) -> bool:
    """Add a variables file, and return whether there is one."""
    if (file := folder.open(name)) is None:
        return False
    inputs.add_document(file)
    if isinstance(file, SourceFile) and (generate := folder.generated_at.get(name)):
        for variable in assignments(file).keys() & inputs.variables.keys():
            value = inputs.variables[variable].value
            inputs.variables[variable] = Input(value, generate.config.file.path, generate.line)
    return True


def _merged_inputs(unit: Unit, inputs: Inputs) -> dict[str, Input]:
    """Return the unit's `inputs`. Each include, last first, goes under the result so far."""
    result: dict[str, Input] = {}
    for config, is_deep in reversed(unit.layers):
        if isinstance(config, Unknown) or "inputs" not in assignments(config.file):
            continue
        layer = Inputs(unit.loader, inputs.module, problems=inputs.problems)
        _add_layer(layer, config, assignments(config.file)["inputs"], 0)
        for name, included in layer.variables.items():
            own = result.setdefault(name, included)
            value = own.value if own is included else merged(included.value, own.value, is_deep)
            if value is not own.value:
                result[name] = Input(value, own.path, own.line)
    return result


def _add_layer(inputs: Inputs, config: TerragruntConfig, argument: Argument, depth: int) -> None:
    """Follow `merge()` and locals by hand, so that each input keeps its line, and one unknown
    operand does not hide those after it.
    """
    match ungroup(argument.expr):
        case Call("merge", operands, False) if depth < _MAX_DEPTH:
            for operand in operands:
                _add_layer(inputs, config, _part(argument, argument.name, operand), depth + 1)
        case GetAttr(Name("local"), name) if name in config.locals and depth < _MAX_DEPTH:
            config.unit.meter.steps_left -= 1
            limit = _MAX_DEPTH if config.unit.meter.steps_left < 0 else depth + 1
            _add_layer(inputs, config, config.locals[name], limit)
        case ObjectOf(pairs):
            for key, expr in pairs:
                _add_pair(inputs, config, _part(argument, argument.name, key), expr)
        case _:
            _add_value(inputs, config.evaluate(argument), argument)


def _part(argument: Argument, name: str, expr: Expr) -> Argument:
    return Argument(name, expr, argument.file, expr.start, expr.end)


def _add_pair(inputs: Inputs, config: TerragruntConfig, key: Argument, expr: Expr) -> None:
    name = config.evaluate(key)
    if isinstance(name, Unknown):
        inputs.add_unknown(name, key.file.path, key.line)
    elif isinstance(name, str):
        argument = Argument(name, expr, key.file, key.start, expr.end)
        match ungroup(expr):
            case GetAttr(Name("local"), local) if local in config.locals:
                argument = config.locals[local]
        is_literal = not any(isinstance(node, (Name, Call)) for node in walk(argument.expr))
        literal = argument if is_literal else None
        value = config.evaluate(argument)
        inputs.variables[name] = Input(value, key.file.path, argument.line, literal)


def _add_value(inputs: Inputs, value: Value, argument: Argument) -> None:
    plain = peel(value)
    if isinstance(plain, Unknown):
        inputs.add_unknown(plain, argument.file.path, argument.line)
    elif isinstance(plain, Map):
        for name in plain.items:
            inputs.variables[name] = Input(plain.items[name], argument.file.path, argument.line)
    elif plain is not None:
        inputs.add_problem(Problem(argument.file.path, argument.line, "inputs must be a map"))
