"""Which folders are root modules, and the sets of inputs that each is planned with."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import islice

from pipeline.conventions import DEFAULT_CONVENTIONS, Conventions
from pipeline.sources.tree import join
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Module, Problem
from pipeline.terraform.evaluation.environment import DEFAULT, Environment, Input
from pipeline.terraform.functions.json_text import from_data
from pipeline.terraform.roots.automation import jobs_use_default_workspace
from pipeline.terraform.roots.inputs import Inputs
from pipeline.terraform.roots.layout import (
    VarFiles,
    ancestors,
    automatic_files,
    candidate_var_files,
    confirmed,
    layout_of,
)
from pipeline.terraform.roots.terragrunt.config import UnitOutputs
from pipeline.terraform.roots.terragrunt.units import is_unit, source_folder, unit_inputs
from pipeline.terraform.roots.workspaces import (
    Workspaces,
    fixed_workspace,
    infer_workspaces,
    reads_workspace,
)
from pipeline.terraform.values.model import Undecided
from pipeline.terraform.values.unknowns import derived

MAX_ENVIRONMENTS = 50
MAX_EXAMPLE_ENVIRONMENTS = 5
CONFIG_PATH = "tfaudit.toml"


@dataclass(frozen=True)
class StatedEnvironment:
    """An environment that the config states.

    `root` is a glob of folders; `variables` holds plain Python data.
    """

    root: str
    name: str
    var_files: tuple[str, ...] = ()
    workspace: str = DEFAULT
    variables: Mapping[str, object] = field(default_factory=dict)

    def covers(self, folder: str) -> bool:
        return fnmatchcase(folder, posixpath.normpath(self.root))

    def paths(self, folder: str) -> list[str]:
        return [
            path if path.startswith("/") else posixpath.normpath(join(folder, path))
            for path in self.var_files
        ]


def roots(
    loader: Loader,
    folders: Sequence[str] | None = None,
    stated: Sequence[StatedEnvironment] = (),
    conventions: Conventions = DEFAULT_CONVENTIONS,
) -> list[str]:
    """Return the folders that are planned, among `folders` (all by default) and judged by their
    calls.
    """
    if folders is None:
        folders = sorted(layout_of(loader.tree).configured)
    units = {folder: source_folder(loader, folder) for folder in folders if is_unit(loader, folder)}
    modules = [loader.module(folder) for folder in folders]
    calls = {
        m.folder: loader.local_callees(m) - {m.folder} for m in modules if m.files or m.problems
    }
    called = {child for children in calls.values() for child in children}
    real = (folder for folder in calls if not conventions.is_example(folder))
    called_for_real = {child for folder in real for child in calls[folder]}
    run_by_units = set(units.values())

    def is_root(folder: str) -> bool:
        # A bare `*` means every root, not every folder.
        if any(entry.root != "*" and entry.covers(folder) for entry in stated):
            return True
        if folder in run_by_units:
            return False
        if folder not in called or has_backend(loader.module(folder)):
            return True
        return folder in called_for_real and bool(automatic_files(loader.tree, folder))

    found = {*units, *filter(is_root, calls)}
    return sorted(found | _cycle_entries(calls, found | run_by_units))


def without_real_callers(
    loader: Loader, folders: Sequence[str], conventions: Conventions = DEFAULT_CONVENTIONS
) -> set[str]:
    """Return the folders of code that nothing calls, or only examples. Any may be applied."""
    real = [folder for folder in folders if not conventions.is_example(folder)]
    called = {child for folder in real for child in loader.local_callees(loader.module(folder))}
    run_by_units = {source_folder(loader, folder) for folder in real if is_unit(loader, folder)}
    return {folder for folder in real if loader.module(folder).files} - called - run_by_units


def unused_parts(
    loader: Loader,
    folders: Sequence[str],
    stated: Sequence[StatedEnvironment] = (),
    conventions: Conventions = DEFAULT_CONVENTIONS,
) -> set[str]:
    """Return the folders that merely come with a called module, such as its other submodules.

    No call leads to them, so they are audited like any library, but nobody plans them.
    """
    calls = {
        folder: {source_folder(loader, folder), *loader.local_callees(loader.module(folder))}
        for folder in folders
        if not conventions.is_example(folder)
    }
    packages = {
        child
        for folder, children in calls.items()
        for child in children
        if child and child != folder and child not in ancestors(folder)
    }

    def is_applied(folder: str) -> bool:
        module = loader.module(folder)
        if any(entry.root != "*" and entry.covers(folder) for entry in stated):
            return True
        return not conventions.is_example(folder) and bool(
            is_unit(loader, folder)
            or has_backend(module)
            or module.of_kind("provider")
            or folder in layout_of(loader.tree).owned
            or calls[folder].intersection(ancestors(folder))
        )

    within = (folder for folder in folders if packages.intersection(ancestors(folder)))
    return {folder for folder in within if not is_applied(folder)}


def has_backend(module: Module) -> bool:
    return bool(module.backends)


def _cycle_entries(calls: Mapping[str, set[str]], starts: set[str | None]) -> set[str]:
    """Return one module of each cycle that no root module reaches.

    Modules that only call each other would otherwise have no root and go unexamined.
    """
    reached: set[str] = set()
    entries = set()
    for start in [*(folder for folder in calls if folder in starts), *sorted(calls)]:
        if start not in reached and start not in starts:
            entries.add(start)
        pending = [start]
        while pending:
            if (folder := pending.pop()) not in reached:
                reached.add(folder)
                pending += calls.get(folder, ())
    return entries


def environments(
    loader: Loader,
    folder: str,
    stated: Sequence[StatedEnvironment] = (),
    conventions: Conventions = DEFAULT_CONVENTIONS,
    outputs_of: UnitOutputs | None = None,
) -> list[Environment]:
    """Return the root module's environments, of which there is at least one.

    Those stated for the folder replace the inferred ones.
    """
    base = _plain_inputs(loader, folder, outputs_of)
    if applicable := {entry.name: entry for entry in stated if entry.covers(folder)}:
        return [_stated(folder, base, entry) for entry in applicable.values()]
    if is_unit(loader, folder):
        return [_environment(folder, DEFAULT, DEFAULT, base)]
    limit = _limit(folder, conventions)
    found = list(islice(_inferred(folder, base, conventions), limit + 1))
    if len(found) > limit:
        reason = f"more than {limit} environments; state the ones that matter in the config"
        cap = Problem(folder, None, reason, "skipped")
        found[0] = replace(found[0], problems=(*found[0].problems, cap))
    return sorted(found[:limit], key=lambda found: (found.name != DEFAULT, found.name))


def _limit(folder: str, conventions: Conventions) -> int:
    return MAX_EXAMPLE_ENVIRONMENTS if conventions.is_example(folder) else MAX_ENVIRONMENTS


def _plain_inputs(loader: Loader, folder: str, outputs_of: UnitOutputs | None) -> Inputs:
    if is_unit(loader, folder):
        return unit_inputs(loader, folder, outputs_of)
    inputs = Inputs(loader, loader.module(folder))
    for path in automatic_files(loader.tree, folder):
        inputs.add_file(path)
    return inputs


def _environment(
    root: str, name: str, workspace: str, inputs: Inputs, var_files: Sequence[str] = ()
) -> Environment:
    written, module = inputs.source or inputs.module, inputs.module
    own, kept = set(written.declarations), set(module.declarations)
    is_local = written.package is None
    return Environment(
        root,
        name,
        written.folder if is_local else root,
        workspace,
        inputs.variables,
        tuple(inputs.problems),
        is_terragrunt=is_unit(inputs.loader, root),
        var_files=(*automatic_files(inputs.loader.tree, root), *var_files),
        lacks_source=inputs.source is None and is_unit(inputs.loader, root),
        remote=None if is_local else written,
        repo=inputs.loader.tree.repo,
        assembled=None if module is written else module,
        added=tuple(each for each in module.declarations if each not in own),
        replaces=any(each.kind not in ("terraform", "provider") for each in own - kept),
        unassumed=inputs.unassumed,
    )


def _stated(folder: str, base: Inputs, entry: StatedEnvironment) -> Environment:
    inputs = base.copy()
    for path in entry.paths(folder):
        inputs.add_file(path)
    for name, data in entry.variables.items():
        try:
            inputs.variables[name] = Input(from_data(data), CONFIG_PATH)
        except Undecided as undecided:
            inputs.variables[name] = Input(derived(name, reason=undecided.reason), CONFIG_PATH)
    return _environment(folder, entry.name, entry.workspace, inputs, entry.paths(folder))


def _production_first(conventions: Conventions, name: str) -> tuple[bool, str]:
    """Return a sort key: if only so many environments are kept, production must be among them."""
    return not conventions.is_production(name), name


def _var_files(loader: Loader, module: Module, conventions: Conventions) -> Iterator[VarFiles]:
    """Yield the variables files of each environment, under distinct names.

    It is lazy, because confirming one reads its files.
    """
    names = {DEFAULT}
    takes_inputs = module.variables or not module.is_complete
    candidates = (
        candidate_var_files(loader.tree, module.folder, conventions) if takes_inputs else []
    )
    for candidate in sorted(
        candidates, key=lambda var_files: _production_first(conventions, var_files.name)
    ):
        for var_files in confirmed(loader, module, candidate):
            yield (
                var_files._replace(name=var_files.own[0]) if var_files.name in names else var_files
            )
            names.add(var_files.name)


def _inferred(folder: str, base: Inputs, conventions: Conventions) -> Iterator[Environment]:
    module = base.module
    fixed = fixed_workspace(module)
    workspaces = Workspaces() if fixed else infer_workspaces(module, base.variables)
    unused = sorted(workspaces.names, key=partial(_production_first, conventions))
    chosen = list(
        islice(_var_files(base.loader, module, conventions), _limit(folder, conventions) + 1)
    )
    required = module.required_variables
    # Where plain `terraform plan` would stop to ask for a variable, nobody runs it that way.
    stands_alone = not chosen or all(name in base.variables for name in required)
    if stands_alone and (DEFAULT in unused or not workspaces.exhaustive):
        yield _environment(folder, DEFAULT, fixed or DEFAULT, base)
    for var_files in chosen:
        inputs = base.copy()
        paths = (*var_files.shared, *var_files.own)
        for path in paths:
            inputs.add_file(path)
        workspace = fixed or _workspace_for(var_files.name, module, workspaces.names)
        unused = [name for name in unused if name not in (workspace, var_files.name)]
        yield _environment(folder, var_files.name, workspace, inputs, paths)
    if stands_alone:
        yield from (_environment(folder, name, name, base) for name in unused if name != DEFAULT)


def _workspace_for(name: str, module: Module, workspaces: Sequence[str]) -> str:
    """Return the workspace that goes with a variables file: by custom, it has the same name.

    A module that only tells `default` from the rest may keep those for developers.
    """
    if name in workspaces:
        return name
    if list(workspaces) == [DEFAULT] and jobs_use_default_workspace(module.tree, module.folder):
        return DEFAULT
    alike = [each for each in workspaces if each.endswith((f"-{name}", f"_{name}"))]
    return min(alike, key=len) if alike else name if reads_workspace(module) else DEFAULT
