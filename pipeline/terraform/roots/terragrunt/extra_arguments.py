"""The variables that `extra_arguments` blocks set, in the environment and on the command line."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pipeline.hcl.syntax import Block
from pipeline.terraform.functions.filesystem import CHECKOUT, in_repository
from pipeline.terraform.roots.terragrunt.config import NotUnderstood, TerragruntConfig, Unit
from pipeline.terraform.values.model import Map, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import derived, unmark

_ATTRIBUTES = frozenset(
    {"commands", "arguments", "env_vars", "required_var_files", "optional_var_files"}
)
_HARMLESS_FLAGS = frozenset(
    {"lock", "input", "no-color", "compact-warnings", "concise", "json", "detailed-exitcode"}
    | {"auto-approve", "refresh", "consolidate-warnings", "consolidate-errors", "show-sensitive"}
)
_HARMLESS_WITH_VALUE = frozenset({"lock-timeout", "parallelism", "out", "backup"})
_STEERING = ("TF_CLI_ARGS", "TF_WORKSPACE")


class VariableArgument(NamedTuple):
    """A variable's value as text, from `TF_VAR_` if `is_in_environment`, or else from `-var`."""

    name: str
    text: Value
    is_in_environment: bool


class VarFile(NamedTuple):
    """A `-var-file`. A relative `name` starts in the working folder."""

    name: str


class ExtraArgument(NamedTuple):
    setting: VariableArgument | VarFile
    path: str
    line: int


def extra_arguments(unit: Unit) -> Iterator[ExtraArgument | NotUnderstood]:
    """Yield what the blocks add to a plan, in order."""
    for config, block in unit.terraform_blocks("extra_arguments"):
        settings = {name: unmark(value) for name, value in config.settings(block).items.items()}
        commands = _items(settings.get("commands"))
        if all(isinstance(each, str) and each not in ("plan", "apply") for each in commands):
            continue
        for found in _in_block(config, block, settings):
            if isinstance(found, str):
                yield config.doubt(block, f"`extra_arguments` has {found}")
            elif "plan" not in commands:
                yield config.doubt(block, "`extra_arguments` may set variables for an apply only")
            else:
                yield ExtraArgument(found, config.file.path, config.file.line(block.start))


def _items(value: Value) -> list[Value]:
    return list(value.items) if isinstance(value, Seq) else [] if value is None else [value]


def _in_block(
    config: TerragruntConfig, block: Block, settings: dict[str, Value]
) -> Iterator[VariableArgument | VarFile | str]:
    """Yield each setting, or in its place what is not understood."""
    if block.blocks or settings.keys() - _ATTRIBUTES:
        yield "a setting that is not understood"
    yield from _in_environment(settings.get("env_vars"))
    yield from _in_flags(_items(settings.get("arguments")))
    yield from map(_var_file, _items(settings.get("required_var_files")))
    for name in _items(settings.get("optional_var_files")):
        # Terragrunt looks for these from where it is run, before it fills the working folder.
        path = in_repository(config.unit.folder, name) if isinstance(name, str) else None
        if path is None or config.unit.exists(path):
            yield _var_file(name)


def _var_file(name: Value) -> VarFile | str:
    if not isinstance(name, str):
        return "a variables file whose name is not known"
    if name.startswith("/") and not name.startswith(CHECKOUT):
        return "a variables file that is not in the repository"
    return VarFile(name)


def _in_environment(variables: Value) -> Iterator[VariableArgument | str]:
    if not isinstance(variables, Map):
        yield from () if variables is None else ["`env_vars` that are not known"]
        return
    for name, text in variables.items.items():
        if name.startswith("TF_VAR_"):
            yield VariableArgument(name.removeprefix("TF_VAR_"), text, True)
        elif name.startswith(_STEERING):
            yield f"{name}, which is not read"


def _in_flags(flags: list[Value]) -> Iterator[VariableArgument | VarFile | str]:
    remaining = iter(flags)
    for flag in remaining:
        name, value = _split(flag)
        name = name.removeprefix("-").removeprefix("-") if name and name.startswith("-") else None
        if value is None and name in ("var", "var-file", *_HARMLESS_WITH_VALUE):
            value = next(remaining, None)
        if name == "var-file":
            yield _var_file(value)
        elif name == "var":
            variable, text = _split(value)
            is_whole = variable and text is not None
            yield (
                VariableArgument(variable or "", text, False)
                if is_whole
                else "a `-var` without a name"
            )
        elif name not in _HARMLESS_FLAGS | _HARMLESS_WITH_VALUE:
            yield "a flag that is not understood"


def _split(text: Value) -> tuple[str | None, Value]:
    """Return what is before the first `=`, if that is known, and what is after it, if anything."""
    if isinstance(text, str):
        name, equals, rest = text.partition("=")
        return name, rest if equals else None
    if isinstance(text, Unknown) and "=" in text.prefix:
        name, _, rest = text.prefix.partition("=")
        return name, derived("after =", text, prefix=rest)
    return None, None
