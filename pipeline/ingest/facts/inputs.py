"""What each folder's findings are derived from, and which of it could not be read."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from pipeline.analysis.tracing import TracedGroup
from pipeline.hcl import syntax
from pipeline.ingest.facts.rows import Rows
from pipeline.sources.tree import folder_of, join
from pipeline.terraform.configs.loader import VARIABLE_SUFFIXES, Loader, is_local_source
from pipeline.terraform.configs.model import Declaration, Module, Problem
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.expressions import EvalContext
from pipeline.terraform.evaluation.meter import LimitReached
from pipeline.terraform.functions.data_files import (
    DECODERS,
    TEXT_READERS,
    DataFault,
    DataFile,
    DataLog,
    FaultKind,
)
from pipeline.terraform.values.model import EvalError
from pipeline.urls import redact

_TABLE = "input_facts"
_READS_TEXT = re.compile(r"file\s*\(")


def record(rows: Rows, group: TracedGroup, log: DataLog) -> None:
    """Add the inputs of the group's folders. `log` has what was read outside any root module."""
    loader, own = group.project.loader, set(group.modules)
    roots = {environment.module for environment in group.environments}
    placed: set[Problem] = set()
    for module in group.modules:
        placed.update(module.problems)
        _record_named_files(rows, module, is_root=module.folder in roots)
        placed.update(_record_calls(rows, loader, module.folder, module, own))
    for environment in group.environments:
        placed.update(environment.problems)
        _record_environment(rows, environment)
        if start := environment.assembled or environment.remote:
            placed.update(_record_calls(rows, loader, environment.root, start, own))
    # What cannot be laid at one folder's door may matter to any of them.
    folders = [module.folder for module in group.modules]
    for repo, problem in loader.unread_files():
        if problem not in placed:
            for folder in _readers(folder_of(problem.path), folders):
                _add_problem(rows, folder, repo, problem)
    for file, fault in log.files.items():
        for folder in _readers(file.cwd, folders):
            _add_data(rows, folder, file, fault)


def record_evaluated(rows: Rows, environments: Iterable[Environment], log: DataLog) -> None:
    """Add the data files that evaluating some environments read."""
    for root in dict.fromkeys(environment.root for environment in environments):
        for file, fault in log.files.items():
            _add_data(rows, root, file, fault)


def record_state(rows: Rows, root: str, name: str, error: str | None) -> None:
    """Add a state that a root module asks for. `judge_modules.sql` knows its forms of `name`."""
    _add(rows, root, rows.repo, name, error, kind="state", absence="loss")


def _readers(likeliest: str, folders: Sequence[str]) -> Sequence[str]:
    return [likeliest] if likeliest in folders else folders


def _add(
    rows: Rows,
    folder: str,
    repo: str,
    name: str,
    error: str | None = None,
    line: int | None = None,
    *,
    kind: str = "file",
    absence: str = "fault",
    is_listed: bool = False,
) -> None:
    rows.add(
        _TABLE,
        module_dir=folder,
        kind=kind,
        input_repo=repo,
        name=name,
        error=error,
        line=line,
        absence=absence,
        is_listed=is_listed and repo == rows.repo,
    )


def _add_problem(
    rows: Rows, folder: str, repo: str, problem: Problem, *, is_listed: bool = False
) -> None:
    if problem.status == "failed":
        _add(rows, folder, repo, problem.path, problem.reason, problem.line, is_listed=is_listed)


def _add_data(rows: Rows, folder: str, file: DataFile, fault: DataFault | None) -> None:
    place = (folder, file.tree.repo, file.path)
    if fault is None:
        _add(rows, *place)
    elif not file.path.isprintable():
        return  # A file's text in place of its path, and most often a key.
    elif fault.kind is FaultKind.BROKEN:
        _add(rows, *place, fault.reason, fault.line, is_listed=True)
    else:
        _add(rows, *place, fault.reason, fault.line, absence="loss")


def _record_calls(
    rows: Rows, loader: Loader, folder: str, module: Module, own: Collection[Module]
) -> list[Problem]:
    """Add a module's calls to the folder, and return the problems that they meet outside the group.

    A module out there has no rows of its own, at least not at the version that is called.
    """
    found = [module]
    for caller in found:
        for call in caller.calls.values():
            child = loader.child(caller, call)
            error = None if isinstance(child, Module) else str(child)
            name = _call_name(caller, call)
            _add(rows, folder, caller.tree.repo, name, error, kind="call", absence="loss")
            if isinstance(child, Module):
                target = {"target_repo": child.tree.repo, "target_dir": child.folder}
                rows.add("module_links", module_dir=folder, **target)
                if child not in own and child not in found:
                    found.append(child)
    problems = [(m.tree.repo, problem) for m in found if m not in own for problem in m.problems]
    for repo, problem in problems:
        _add_problem(rows, folder, repo, problem)
    return [problem for _, problem in problems]


def _call_name(caller: Module, call: Declaration) -> str:
    """Return a name for what a call asks for, which a new ref or a moved folder does not change."""
    argument = call.meta.arguments.get("source")
    source = argument.text.strip('"') if argument else "."
    if is_local_source(source):
        return join(caller.folder, call.address)
    return redact(source).partition("?")[0]


def _record_environment(rows: Rows, environment: Environment) -> None:
    root = environment.root
    if environment.module != root:
        rows.add(
            "module_links", module_dir=root, target_repo=rows.repo, target_dir=environment.module
        )
    if remote := environment.remote:
        target = {"target_repo": remote.tree.repo, "target_dir": remote.folder}
        rows.add("module_links", module_dir=root, **target)
    if environment.is_terragrunt:
        error = "the unit's source cannot be followed" if environment.lacks_source else None
        name = join(root, "terraform.source")
        _add(rows, root, rows.repo, name, error, kind="call", absence="loss")
    for path in dict.fromkeys(given.path for given in environment.variables.values()):
        _add(rows, root, rows.repo, path)
    for problem in environment.problems:
        # A unit's expression that does not evaluate here leaves the file itself readable.
        is_listed = problem.path.endswith(VARIABLE_SUFFIXES) or folder_of(problem.path) != root
        _add_problem(rows, root, rows.repo, problem, is_listed=is_listed)


def _record_named_files(rows: Rows, module: Module, *, is_root: bool) -> None:
    """Add the files whose paths are written out, which lazy evaluation may never come to."""
    log, host = DataLog(), EvalContext(tree=module.tree, cwd=module.folder)
    repo, folder = module.tree.repo, module.folder
    for reader, decoder, is_guarded in _file_calls(module):
        if (path := _written_path(reader.args[0], is_root=is_root)) is None:
            continue
        log.files.clear()
        with suppress(EvalError, LimitReached):
            # Without its variables, a template is parsed and not rendered.
            text = log.call(reader.name, [path], host)
            if decoder and not is_guarded:
                log.call(decoder, [text], host)
        for file, fault in log.files.items():
            if fault is None or fault.kind is not FaultKind.MISSING:
                _add_data(rows, folder, file, fault)
            elif is_guarded:
                _add(rows, folder, repo, file.path, fault.reason, absence="allowed")
            else:
                # A script or a key is often made before the plan. A list seldom is.
                absence = "fault" if decoder else "loss"
                _add(rows, folder, repo, file.path, fault.reason, absence=absence, is_listed=True)


def _file_calls(module: Module) -> Iterator[tuple[syntax.Call, str | None, bool]]:
    """Yield each call that reads text, its decoder, and whether it may be skipped or may fail."""
    reading = {file for file in module.files if _READS_TEXT.search(file.document.text)}
    pending: list[tuple[syntax.Expr, str | None, bool]] = [
        (argument.expr, None, False)
        for declaration in (module.declarations if reading else ())
        for _, argument in (*declaration.body.all_arguments(), *declaration.meta.all_arguments())
        if argument.file in reading
    ]
    while pending:
        node, decoder, is_guarded = pending.pop()
        name = node.name if isinstance(node, syntax.Call) else None
        if isinstance(node, syntax.Call) and name in TEXT_READERS and node.args:
            yield node, decoder, is_guarded
        is_guarded |= name in ("try", "can") or isinstance(node, syntax.Conditional)
        decoder = name if name in DECODERS else None
        pending += ((child, decoder, is_guarded) for child in syntax.children(node))


def _written_path(expr: syntax.Expr, *, is_root: bool) -> str | None:
    """Return the path from the module's folder, if it is the same for every caller."""
    match expr:
        case syntax.Literal(str(path)) if is_root:
            return path
        case syntax.Template(
            [syntax.GetAttr(syntax.Name("path"), "module"), syntax.Literal(str(rest))]
        ):
            return "." + rest
    return None
