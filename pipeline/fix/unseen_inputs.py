"""Declines a fix that a variables file of no known environment, or a file's hash, would undo."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping, Set

from pipeline.analysis.file_readers import reader_of_code
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import arguments_of
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import Call, walk
from pipeline.sources.tree import Tree, folder_of, overview
from pipeline.terraform.configs.loader import VARIABLE_SUFFIXES, Loader
from pipeline.terraform.configs.model import Module, SourceFile
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.functions.filesystem import in_repository
from pipeline.terraform.roots.layout import CONTAINERS, ancestors, layout_of
from pipeline.terraform.values.model import Seq
from pipeline.terraform.values.unknowns import unmark

_SAMPLE = re.compile(r"(?:^|[-_.])(?:example|sample|template)[-_.]")
_FILE_CALL = re.compile(r"file\w*\s*\(")
_CODE_NAME = re.compile(r'\.(?:tf|tofu|tfvars)"|fileset')


def check_variables_files(usage: ModuleUsage, supplied: Mapping[str, Set[str]]) -> None:
    """Raise Declined if a file that no known environment loads may set one of these variables.

    They are given by the folder of their module. Stated environments are taken to be all.
    """
    environments, stated = usage.group.environments, usage.group.project.settings.environments
    loaded = {path for each in environments for path in each.var_files}
    loaded |= {given.path for each in environments for given in each.variables.values()}
    for folder, names in sorted(supplied.items()):
        if any(each.covers(folder) for each in stated):
            continue
        is_root = any(each.root == folder for each in environments)
        for path, is_own in _files_that_set(usage.loader.tree, folder, *sorted(names)):
            is_meant = (is_own or is_root) and not usage.conventions.is_example_file(path)
            if is_meant and path not in loaded:
                raise Declined(
                    FixReason.UNREAD_CALLER,
                    f"{path} may set the list, and no known environment loads it",
                    "State the module's environments in the config",
                )


@overview
def _files_that_set(tree: Tree, folder: str, *names: str) -> list[tuple[str, bool]]:
    """Return the files that could be the module's, each with whether it lies in its folder.

    One elsewhere could be if it sets only the module's variables, and a nearer module has no use
    for it.
    """
    loader, configured = _loader(tree), layout_of(tree).configured
    found = []
    for path, assigned in _assigned(tree).items():
        if assigned.isdisjoint(names):
            continue
        declared = loader.module(folder).variables.keys()
        owner = next((each for each in ancestors(path) if each in configured), None)
        if owner == folder and (path.endswith(VARIABLE_SUFFIXES) or assigned <= declared):
            found.append((path, True))
        elif owner is None and assigned <= declared and not _names_another(tree, path, folder):
            found.append((path, False))
    return found


def _names_another(tree: Tree, path: str, folder: str) -> bool:
    """Return whether the path is named after another folder of code, and not after this one."""
    words = {part.partition(".")[0] for part in path.split("/")} - CONTAINERS
    others = (posixpath.basename(each) for each in layout_of(tree).configured)
    return posixpath.basename(folder) not in words and not words.isdisjoint(others)


@overview
def _loader(tree: Tree) -> Loader:
    return Loader(tree)


@overview
def _assigned(tree: Tree) -> dict[str, set[str]]:
    """Return the names that each file sets, of those that `-var-file` might be given."""
    found = {}
    for path in tree.paths():
        is_data = path.endswith(".json") and posixpath.basename(folder_of(path)) in CONTAINERS
        is_sample = _SAMPLE.search(posixpath.basename(path))
        if (is_data or path.endswith(VARIABLE_SUFFIXES)) and not is_sample:
            file = _loader(tree).document(tree, path)
            if isinstance(file, SourceFile):
                found[path] = {each.name for each in file.document.attributes}
    return found


def check_not_hashed(usage: ModuleUsage, module: Module, edited: Set[str]) -> None:
    """Raise Declined if a module of the group reads an edited file as data."""
    for reader in (*usage.with_callers(module), *usage.once(_may_read_code, None)):
        if paths := edited & usage.once(_files_read, reader):
            raise Declined(
                FixReason.VALUE_MAY_CHANGE,
                f"{min(paths)} would have to change, and a file function reads its text",
                "Convert it by hand, and read the plan",
            )


def check_not_data(tree: Tree, edited: Set[str]) -> None:
    """Raise Declined if any root module of the repository takes an edited file as data."""
    if edited and (found := reader_of_code(tree, *sorted(edited))):
        path, root = found
        reader = "the top folder" if root == "." else root
        raise Declined(
            FixReason.VALUE_MAY_CHANGE,
            f"{path} would have to change, and {reader} reads its text",
            "Convert it by hand, and read the plan",
        )


def _may_read_code(usage: ModuleUsage, _: None) -> list[Module]:
    return [m for m in usage.group.modules if any(_CODE_NAME.search(f.code) for f in m.files)]


def _files_read(usage: ModuleUsage, module: Module) -> set[str]:
    if not any(_FILE_CALL.search(file.code) for file in module.files):
        return set()
    calls = [
        node
        for declaration in module.declarations
        for _, argument in arguments_of(declaration)
        if _FILE_CALL.search(argument.text)
        for node in walk(argument.expr)
        if isinstance(node, Call) and "file" in node.name and node.args
    ]
    return {
        path
        for use in usage.uses(module)
        for call in calls
        if call.name != "fileexists"
        for name in _names_in(use.module, call)
        if (path := in_repository(use.environment.module, name))
    }


def _names_in(module: ModuleInstance, call: Call) -> Iterator[str]:
    """Yield the paths that a call of a file function names, as far as they are known."""
    if not isinstance(path := unmark(module.scope.attempt(call.args[0])), str):
        return
    if call.name != "fileset":
        yield path
    elif isinstance(names := unmark(module.scope.attempt(call)), Seq):
        yield from (f"{path}/{name}" for name in names.items)
