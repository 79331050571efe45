"""Terragrunt units: which module each one runs, and with what inputs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

from pipeline.hcl.syntax import (
    Block,
    Call,
    Conditional,
    Expr,
    GetAttr,
    Name,
    ObjectOf,
    ungroup,
    walk,
)
from pipeline.sources.tree import Unreadable, join
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Argument, Module, Problem
from pipeline.terraform.evaluation.environment import Input
from pipeline.terraform.functions.filesystem import CHECKOUT, in_repository
from pipeline.terraform.functions.json_text import encode_json
from pipeline.terraform.roots.inputs import Inputs, assignments
from pipeline.terraform.roots.layout import TERRAGRUNT_FILE, automatic_files, is_above_terragrunt
from pipeline.terraform.roots.terragrunt.config import TerragruntConfig, Unit
from pipeline.terraform.values.model import (
    Cause,
    Map,
    Reason,
    Sensitive,
    Seq,
    Undecided,
    Unknown,
    Value,
)
from pipeline.terraform.values.unknowns import derived, is_known, peel, unmark

Layers: TypeAlias = list[tuple[TerragruntConfig | Unknown, bool]]

_MAX_DEPTH = 20
_CHECKOUT_UNKNOWN = Reason(Cause.OUTSIDE, "where the repository is checked out")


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
    if not is_unit(loader, folder):
        return None
    unit = Unit(loader, folder)
    source = _source(unit, _configs(unit))
    return source if isinstance(source, str) else None


def unit_inputs(loader: Loader, folder: str) -> Inputs:
    """Return everything that Terragrunt hands to Terraform, declared or not: it may generate
    variables.
    """
    unit = Unit(loader, folder)
    configs = _configs(unit)
    source = _source(unit, configs)
    inputs = Inputs(loader, loader.module(source if isinstance(source, str) else folder))
    for config, is_deep in configs:
        if isinstance(config, Unknown):
            inputs.add_unknown(config, join(folder, TERRAGRUNT_FILE), None)
        elif argument := assignments(config.file).get("inputs"):
            layer = Inputs(loader, inputs.module)
            _add_layer(layer, config, argument, 0)
            _overlay(inputs, layer, is_deep)
    inputs.variables = {
        name: replace(given, value=_as_passed(inputs.module, name, _scrubbed(given.value)))
        for name, given in inputs.variables.items()
        if given.value is not None
    }
    for path in automatic_files(loader.tree, inputs.module.folder, folder):
        inputs.add_file(path)
    for config, block in _extra_arguments(configs):
        _add_extra_arguments(inputs, config, block)
    problems = [*unit.problems, *([source] if isinstance(source, Problem) else [])]
    inputs.problems = list(dict.fromkeys([*problems, *inputs.problems]))
    return inputs


def _configs(unit: Unit) -> Layers:
    """Return the files by rising precedence, each with whether it is merged deeply."""
    file = unit.open(join(unit.folder, TERRAGRUNT_FILE))
    if isinstance(file, Unknown):
        return [(file, False)]
    own = TerragruntConfig(unit, file, unit.folder)
    includes = [include for include in own.includes if include.strategy != "no_merge"]
    deep = [False, *(include.strategy == "deep" for include in includes)]
    return list(zip([*(include.config for include in includes), own], deep, strict=True))


def _source(unit: Unit, configs: Layers) -> str | Problem:
    for config, _ in reversed(configs):
        if isinstance(config, Unknown):
            if unit.loader.module(unit.folder).files:
                continue
            if unit.problems:
                return unit.problems[0]
            reason = f"the unit's source is not known: {min(config.reasons)}"
            return Problem(join(unit.folder, TERRAGRUNT_FILE), None, reason)
        for block in config.blocks("terraform"):
            if argument := config.arguments(block).get("source"):
                reason = (
                    "the unit's source is remote or pinned to a revision, so it is not evaluated"
                )
                problem = Problem(config.file.path, argument.line, reason, "skipped")
                return _local_source(config, argument, 0) or problem
    return unit.folder


def _local_source(config: TerragruntConfig, argument: Argument, depth: int) -> str | None:
    source = config.evaluate(argument)
    if isinstance(source, Unknown) and depth < _MAX_DEPTH:
        # A release named by an environment variable, or else the working copy: we have the latter.
        choice = ungroup(argument.expr)
        for branch in (choice.then, choice.otherwise) if isinstance(choice, Conditional) else ():
            if folder := _local_source(config, argument._replace(expr=branch), depth + 1):
                return folder
    if not isinstance(source, str) or ":" in source:
        return None
    tree = config.unit.loader.tree
    folder = in_repository(config.folder, source.partition("?")[0])
    try:
        return tree.resolve(folder) if folder and tree.is_folder(folder) else None
    except Unreadable:
        return None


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


def _overlay(inputs: Inputs, layer: Inputs, is_deep: bool) -> None:
    inputs.problems += layer.problems
    for name, given in layer.variables.items():
        earlier = inputs.variables.get(name)
        # An unknown input may be no input at all, so it depends on the earlier one too.
        if earlier and (is_deep or isinstance(given.value, Unknown)):
            merged = _deep_merge(earlier.value, given.value)
            given = given if merged is given.value else Input(merged, given.path, given.line)
        inputs.variables[name] = given


def _deep_merge(base: Value, over: Value) -> Value:
    if isinstance(base, Seq) and isinstance(over, Seq):
        return Seq(base.items + over.items)
    if isinstance(base, Map) and isinstance(over, Map):
        both = {key: _deep_merge(base.items.get(key), item) for key, item in over.items.items()}
        return Map(base.items | both)
    if isinstance(over, Unknown) or (isinstance(base, Unknown) and isinstance(over, (Seq, Map))):
        return over if base is None else derived("deep merge", base, over)
    return over


def _scrubbed(value: Value) -> Value:
    """Return the value as Terraform gets it, without marks and collection types.

    The placeholder for the checkout's path serves to find files, and becomes unknown here.
    """
    if isinstance(value, str) and CHECKOUT[1:] in value:
        return derived("path", value, reason=_CHECKOUT_UNKNOWN)
    if isinstance(value, Seq):
        return Seq(tuple(map(_scrubbed, value.items)))
    if isinstance(value, Map):
        if any(CHECKOUT[1:] in key for key in value.items):
            return derived("path", value, reason=_CHECKOUT_UNKNOWN)
        return Map({key: _scrubbed(item) for key, item in value.items.items()})
    return _scrubbed(value.value) if isinstance(value, Sensitive) else value


def _as_passed(module: Module, name: str, value: Value) -> Value:
    """Return the value as the variable receives it.

    Inputs travel as JSON in `TF_VAR_` variables, which Terraform parses only given a type.
    """
    declaration = module.variables.get(name)
    if not declaration or "type" in declaration.body.arguments or isinstance(value, (str, Unknown)):
        return value
    try:
        return encode_json(value) if is_known(value) else derived("jsonencode", value)
    except Undecided as undecided:
        return derived("jsonencode", value, reason=undecided.reason)


def _extra_arguments(configs: Layers) -> Iterator[tuple[TerragruntConfig, Block]]:
    """Return the `extra_arguments` blocks. A block replaces an included one of the same name."""
    found = {
        block.labels: (config, block)
        for config, _ in configs
        if isinstance(config, TerragruntConfig)
        for settings in config.blocks("terraform")
        for block in settings.blocks
        if block.type == "extra_arguments"
    }
    return iter(found.values())


def _add_extra_arguments(inputs: Inputs, config: TerragruntConfig, block: Block) -> None:
    arguments = config.arguments(block)
    commands = config.evaluate(arguments.get("commands"))
    if isinstance(commands, Seq) and "plan" not in commands.items:
        return
    for name in ("arguments", "required_var_files", "optional_var_files"):
        if argument := arguments.get(name):
            value = unmark(config.evaluate(argument))
            items: list[Value] = list(value.items) if isinstance(value, Seq) else [value]
            for path in _var_file_flags(items) if name == "arguments" else items:
                _add_var_file(inputs, config, argument, path)


def _var_file_flags(flags: list[Value]) -> Iterator[Value]:
    """Yield the files named, and an unknown for a `-var` flag, which is not read."""
    for flag, following in zip(flags, [*flags[1:], None], strict=True):
        text = flag.prefix if isinstance(flag, Unknown) else flag
        if text == "-var-file":
            yield following
        elif isinstance(flag, str) and flag.startswith("-var-file="):
            yield flag.removeprefix("-var-file=")
        elif isinstance(text, str) and text.startswith("-var"):
            yield derived("-var", flag, following, reason=Reason(Cause.UNSUPPORTED, "a -var flag"))


def _add_var_file(
    inputs: Inputs, config: TerragruntConfig, argument: Argument, name: Value
) -> None:
    unit = config.unit
    if isinstance(name, str):
        # A relative path starts in Terragrunt's copy of the module, overlaid with the unit.
        paths = (in_repository(folder, name) for folder in (unit.folder, inputs.module.folder))
        if path := next(filter(unit.exists, paths), None):
            inputs.add_file(path)
            return
        if argument.name == "optional_var_files":
            return
        name = derived(name, reason=Reason(Cause.OUTSIDE, "a variables file not in the repository"))
    if isinstance(name, Unknown):
        inputs.add_unknown(name, argument.file.path, argument.line)
