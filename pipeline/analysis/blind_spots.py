"""The parts of an edit whose effect on a root module's plan cannot be seen."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from typing import NamedTuple

from pipeline.analysis.changed_files import is_prose
from pipeline.hcl.parser import encoded
from pipeline.sources.tree import Unreadable, folder_of
from pipeline.terraform.configs.loader import Loader, is_configuration
from pipeline.terraform.configs.mentions import ANY_NAME, computed_names
from pipeline.terraform.configs.model import Module
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.evaluation.symbols import parts_of
from pipeline.terraform.functions.filesystem import CHECKOUT, in_repository
from pipeline.terraform.roots.environments import has_backend
from pipeline.terraform.roots.layout import ancestors
from pipeline.terraform.roots.provider_versions import LOCK_FILE, provider_versions
from pipeline.terraform.values.model import Map, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import members, reasons_in, unmark

_MAX_PATH = 1000
_NAME = re.compile(r"(?!.*(file|dir|folder|path))(\w+_)?(name|id)")
# Stands for a part of a path that is not known.
_ANY = "\1"


class BlindSpot(NamedTuple):
    """A changed file that may change the plan in ways that cannot be predicted."""

    path: str
    reason: str


def unread_file(path: str) -> BlindSpot:
    return BlindSpot(path, f"{path} changes, and no root module is known to read it")


def new_submodule_commit(path: str) -> BlindSpot:
    return BlindSpot(path, f"the git submodule {path} changes, and its files are not read")


def passed_over(modules: Iterable[Module], changed: Set[str]) -> Iterator[BlindSpot]:
    """Yield the changed `.tf` files that a `.tofu` file stands in for. Terraform reads them."""
    for problem in (problem for module in modules for problem in module.problems):
        if problem.status == "skipped" and problem.path in changed:
            reason = f"{problem.path} changes, and only under OpenTofu {problem.reason}"
            yield BlindSpot(problem.path, reason)


def given_to_commands(environment: Environment, changed: Set[str]) -> Iterator[BlindSpot]:
    """Yield a unit's changed files, if an input comes from a command that is run beside them."""
    reasons = (r for given in environment.variables.values() for r in reasons_in(given.value))
    if environment.is_terragrunt and any(reason.subject == "run_cmd()" for reason in reasons):
        for path in sorted(changed):
            is_data = not (is_prose(path) or path.endswith(".hcl") or is_configuration(path))
            if is_data and environment.root in ancestors(path):
                yield BlindSpot(path, f"{path} changes, and run_cmd() may read it")


def computed_callers(loader: Loader, code_folders: Set[str]) -> Iterator[BlindSpot]:
    """Yield the calls that are not followed, and whose computed source may name a changed folder.

    Grouping the folders has brought all of them to the loader.
    """
    for call, why in loader.undetermined_calls().items():
        source = call.meta.arguments.get("source")
        names = computed_names(encoded(f"module\nsource = {source.text}")) if source else set[str]()
        for folder in sorted(code_folders - {folder_of(call.file.path)}):
            is_named = not names.isdisjoint({ANY_NAME, posixpath.basename(folder)})
            if is_named and not has_backend(loader.module(folder)):
                reason = f"{folder} changes, and {call.address} in {call.file.path} may call it"
                yield BlindSpot(call.file.path, f"{reason}: {why}")
                break


def left_out(environment: Environment, changed: Set[str]) -> Iterator[BlindSpot]:
    """Yield the first of an environment's changed files, for each part that is not evaluated."""
    for problem in environment.problems if changed else ():
        if problem.status == "skipped":
            yield BlindSpot(min(changed), f"{min(changed)} changes, and {problem.reason}")


def handed_over(evaluation: Evaluation, changed: Set[str]) -> Iterator[BlindSpot]:
    """Yield the changed files whose path, or folder, goes to something that may read it unseen.

    That is a data source, such as `local_file` or `archive_file`, or a module that is not followed.
    """
    data = sorted(path for path in changed if not is_configuration(posixpath.basename(path)))
    for path, reader in given_paths(evaluation, data):
        yield BlindSpot(path, f"{path} changes, and {reader.declaration.address} is given its path")


def given_paths(evaluation: Evaluation, paths: list[str]) -> Iterator[tuple[str, Instance]]:
    """Yield those of the files that are handed over, each with what is given it."""
    seen: set[str] = set()
    for reader in _unseen_readers(evaluation) if paths else ():
        for text in _texts(_may_be_paths(reader)):
            if text not in seen:
                seen.add(text)
                yield from ((path, reader) for path in _named_by(text, evaluation, paths))


def _unseen_readers(evaluation: Evaluation) -> Iterator[Instance]:
    for module in evaluation.modules():
        for block in module.blocks():
            if block.declaration.kind in ("data", "module"):
                yield from (each for each in block.instances() if each.child is None)


def _may_be_paths(reader: Instance) -> Value:
    """Return its arguments, but for the names by which a data source looks something up."""
    given = unmark(reader.arguments())
    if not (reader.declaration.kind == "data" and isinstance(given, Map)):
        return given
    return Map({name: each for name, each in given.items.items() if not _NAME.fullmatch(name)})


def _texts(value: Value) -> Iterator[str]:
    if isinstance(value, Seq | Map):
        for item in members(value):
            yield from _texts(item)
    elif isinstance(value, str | Unknown):
        yield "".join(map(_path_part, parts_of(value)))


def _path_part(part: str | Unknown) -> str:
    if isinstance(part, str):
        return part
    is_absolute = isinstance(part.symbol, str) and part.symbol.startswith(CHECKOUT)
    return str(part.symbol) if is_absolute else _ANY


def _named_by(text: str, evaluation: Evaluation, paths: list[str]) -> list[str]:
    """Return the paths that a string names, or that lie in the folder that it names."""
    is_path_like = "/" in text and not text.startswith(_ANY)
    if not text or len(text) > _MAX_PATH or (_ANY in text and not is_path_like):
        return []
    if (target := in_repository(evaluation.environment.module, text)) is None:
        return []
    with suppress(Unreadable):
        target = evaluation.loader.tree.resolve(target)
    pattern = re.compile(re.escape(target).replace(_ANY, "[^/]*"))
    # A bare word such as "prod" is seldom meant as the folder of that name.
    may_be_folder = is_path_like or text in (".", "..", "src")
    return [
        path
        for path in paths
        if pattern.fullmatch(path)
        or (may_be_folder and not is_prose(path) and any(map(pattern.fullmatch, ancestors(path))))
    ]


def new_providers(
    old: Loader, was: Environment, new: Loader, now: Environment
) -> Iterator[BlindSpot]:
    """Yield each provider whose version changes. Its defaults and its rules may change with it."""
    before, after = provider_versions(old, was), provider_versions(new, now)
    for name in sorted(before.keys() & after.keys()):
        (_, one), (path, other) = before[name], after[name]
        if one != other and before[name][0].endswith(LOCK_FILE) == path.endswith(LOCK_FILE):
            yield BlindSpot(path, f"the provider {name} goes from {one} to {other}")
