"""Which module a Terragrunt unit runs."""

from __future__ import annotations

from types import NoneType
from typing import NamedTuple

from pipeline.sources.modules.addresses import from_terragrunt
from pipeline.sources.tree import Unreadable
from pipeline.terraform.configs.model import Argument, Module, Problem
from pipeline.terraform.functions.filesystem import CHECKOUT, absolute, in_repository
from pipeline.terraform.roots.spellings import ANYTHING, is_path, spellings
from pipeline.terraform.roots.terragrunt.config import TerragruntConfig, Unit
from pipeline.terraform.values.model import Unknown, Value
from pipeline.terraform.values.unknowns import peel


class UnitSource(NamedTuple):
    """A unit's `terraform { source }`.

    `spellings` has each text that it may be, and `folders` the local folders among those.
    """

    spellings: list[str]
    folders: list[str]
    value: Value
    path: str
    line: int | None = None
    version: Value = None

    @property
    def folder(self) -> str | None:
        """The local folder that is evaluated. Of a release and the working copy, the latter."""
        return self.folders[0] if self.folders else None


def source_of(unit: Unit) -> UnitSource:
    """Return the source that the unit's file sets, or else the last of its includes that does."""
    for config in reversed(unit.configs):
        if isinstance(config, Unknown):
            own = [unit.folder] if unit.loader.module(unit.folder).files else []
            return UnitSource([ANYTHING], own, config, unit.path)
        argument = _argument(config, "source")
        if argument and (value := config.evaluate(argument)) is not None:
            found = spellings(argument, config.evaluate, config.locals)
            folders = dict.fromkeys(filter(None, (_local_folder(unit, each) for each in found)))
            place = argument.file.path, argument.line
            return UnitSource(found, list(folders), peel(value), *place, _version(unit))
    return UnitSource([absolute(unit.folder, ".")], [unit.folder], None, unit.path)


def _version(unit: Unit) -> Value:
    known = (config for config in reversed(unit.configs) if isinstance(config, TerragruntConfig))
    return next(filter(None, (each.evaluate(_argument(each, "version")) for each in known)), None)


def _argument(config: TerragruntConfig, name: str) -> Argument | None:
    found = (config.arguments(block).get(name) for block in config.blocks("terraform"))
    return next(filter(None, found), None)


def _local_folder(unit: Unit, source: str) -> str | None:
    path = source.partition("?")[0]
    if ":" in path or ANYTHING in path or (path.startswith("/") and not path.startswith(CHECKOUT)):
        return None
    tree, folder = unit.loader.tree, in_repository(unit.folder, path)
    try:
        return tree.resolve(folder) if folder and tree.is_folder(folder) else None
    except Unreadable:
        return None


def _remote_module(unit: Unit, source: UnitSource) -> Module | str:
    """Return the module at a source that is no folder of the project, or why not."""
    if not isinstance(source.value, str) or (
        is_path(source.value) and "file://" not in source.value
    ):
        return "it is a path outside the repository, to no folder, or pinned to a revision"
    address, version = from_terragrunt(source.value)
    if not isinstance(source.version, (str, NoneType)):
        return "its version is not known"
    return unit.loader.remote_module(address, version or source.version)


def module_of(unit: Unit, source: UnitSource) -> Module | None:
    """Return the module that the unit runs. If there may be another, or none, note why."""
    if len(source.folders) > 1:
        reason = f"the unit's source may also be {source.folders[1]}, which is not evaluated"
    elif source.folder:
        return unit.loader.module(source.folder)
    elif isinstance(source.value, Unknown):
        reason = f"the unit's source is not known: {min(source.value.reasons)}"
    elif isinstance(found := _remote_module(unit, source), Module):
        return found
    else:
        reason = f"the unit's source is not evaluated: {found}"
    if not (unit.problems and isinstance(source.value, Unknown) and source.line is None):
        unit.problems.append(Problem(source.path, source.line, reason, "skipped"))
    return unit.loader.module(source.folder) if source.folder else None
