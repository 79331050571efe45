"""`tfaudit fix`: a patch that ends a finding and leaves the plan empty."""

from __future__ import annotations

import posixpath
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.options import ConfigFile, DataDir, FetchModules, ModuleMirrors, configure
from pipeline.cli.run import Schemas
from pipeline.errors import UserError
from pipeline.report.escaping import printable

if TYPE_CHECKING:
    from pipeline.analysis.project import Project
    from pipeline.config import Config
    from pipeline.fix.outcomes import Fixes, FixRequest, Target
    from pipeline.fix.source.patches import FileChange
    from pipeline.fix.usage import ModuleUsage
    from pipeline.sources.tree import Tree

_FINDINGS = "SELECT fingerprint, rule, address, path FROM findings"


def fix(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="What to fix, at any depth.")],
    write: Annotated[bool, typer.Option("--write", help="Change the files.")] = False,
    assume_defaults: Annotated[
        bool,
        typer.Option("--assume-defaults", help="Allow keys that come from a variable's default."),
    ] = False,
    state_mv: Annotated[
        bool,
        typer.Option("--state-mv", help="Also fix blocks that need the printed state mv scripts."),
    ] = False,
    rules: Annotated[
        list[str] | None, typer.Option("--rule", metavar="RULE", help="Only this rule.")
    ] = None,
    addresses: Annotated[
        list[str] | None,
        typer.Option("--address", metavar="ADDRESS", help="Only this block, as in aws_subnet.a."),
    ] = None,
    fingerprints: Annotated[
        list[str] | None,
        typer.Option("--fingerprint", metavar="ID", help="Only this finding of the last run."),
    ] = None,
    data_dir: DataDir = None,
    config_file: ConfigFile = None,
    schemas: Schemas = None,
    mirrors: ModuleMirrors = None,
    fetch_modules: FetchModules = None,
) -> None:
    """Print a patch from count to for_each, with moved blocks."""
    from pipeline.fix.driver import propose
    from pipeline.fix.outcomes import FixRequest, Flag
    from pipeline.fix.source import patches, writing
    from pipeline.sources.tree import Unreadable
    from pipeline.watchdog import watchdog

    config = configure(
        config_file, schemas, mirrors, data_dir=data_dir, fetch_modules=fetch_modules
    )
    top = _top_of(folder)
    _finish_interrupted(top, write)
    project, inside = _open(top, config), folder.resolve().relative_to(top).as_posix()
    tree = project.tree
    flags = {Flag.ASSUME_DEFAULTS: assume_defaults, Flag.STATE_MV: state_mv}
    found = _look_up(fingerprints, config, inside) if fingerprints else None
    selects = _selection(rules or (), addresses or (), found)
    request = FixRequest(frozenset(flag for flag in flags if flags[flag]), selects, inside)
    try:
        usages = _usages(project, request)
        proposals = ((_unread(each, request), propose(each, request)) for each in usages)
        results = watchdog(config, "working out the fixes").collect(proposals)
        changes = [change for _, fixes in results for change in _changes(tree, inside, fixes)]
    except Unreadable as error:
        raise UserError(str(error)) from None
    if not results:
        raise UserError(f"there are no Terraform files in {folder}")
    scripts = [f"{s}\n".encode(errors="surrogateescape") for _, f in results for s in f.scripts]
    # The scripts cannot be worked out again once the source has changed, so they come first.
    _emit(b"".join(scripts) + (b"" if write else patches.patch(changes)))
    if write:
        for path in writing.save_scripts(folder, scripts if state_mv else ()):
            print(printable(f"Saved the script {path}"), file=sys.stderr)
        writing.write(folder, changes)
    unread = [line for lines, _ in results for line in lines]
    for line in (*unread, *_report([fixes for _, fixes in results], inside, write)):
        print(printable(line), file=sys.stderr)


def _top_of(folder: Path) -> Path:
    """Return the checkout around the folder, since callers may be anywhere in it."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder")
    real = folder.resolve()
    checkouts = [each for each in (real, *real.parents) if (each / ".git").exists()]
    shelves = [each.parent for each in (real, real.parent) if each.name == "modules"]
    return [*checkouts, *shelves, real][0]


def _finish_interrupted(top: Path, may_write: bool) -> None:
    from pipeline.fix.source.writing import finish, unfinished

    for folder in unfinished(top):
        if not may_write:
            raise UserError(f"a fix of {folder} is half written; run it with --write to finish it")
        finish(folder)
        print(printable(f"warning: finished an interrupted fix of {folder}"), file=sys.stderr)


def _open(top: Path, config: Config) -> Project:
    from pipeline.analysis.project import open_project
    from pipeline.analysis.settings import settings_for
    from pipeline.sources.folder import FolderTree
    from pipeline.sources.modules.audited import AuditedModules

    audited = AuditedModules(config, top)
    settings = settings_for(config, *audited.names())
    return open_project(FolderTree(top, top.name), settings, audited.remote_for(top))


def _usages(project: Project, request: FixRequest) -> Iterator[ModuleUsage]:
    from pipeline.analysis.module_groups import module_groups
    from pipeline.analysis.tracing import trace_group
    from pipeline.fix.usage import ModuleUsage

    for folders in module_groups(project):
        if any(map(request.covers, folders)):
            yield ModuleUsage(trace_group(project, folders))


def _unread(usage: ModuleUsage, request: FixRequest) -> list[str]:
    problems = [each for module in usage.group.modules for each in module.problems]
    return [str(each) for each in problems if each.status == "failed" and request.covers(each.path)]


def _selection(
    rules: Sequence[str], addresses: Sequence[str], findings: set[tuple[str, str, str]] | None
) -> Callable[[Target], bool]:
    """Return the test of whether a finding is selected.

    Values of one option are alternatives; different options must all hold.
    """
    from pipeline.fix.outcomes import RULES

    for rule in rules:
        if rule not in RULES:
            raise UserError(f"there is no fix for {rule}; there are for {', '.join(RULES)}")
    return lambda target: (
        (not rules or target.rule in rules)
        and (not addresses or target.address in addresses)
        and (findings is None or (target.rule, target.address, target.path) in findings)
    )


def _look_up(fingerprints: Sequence[str], config: Config, inside: str) -> set[tuple[str, str, str]]:
    """Return the rule, address and path of each finding.

    The audit may have been of the checkout, or of just the folder.
    """
    from pipeline.sources.tree import join
    from pipeline.warehouse.database import WAREHOUSE_FILE
    from pipeline.warehouse.reader import run_query

    warehouse = config.data_dir / WAREHOUSE_FILE
    rows = {row[0]: row[1:] for row in run_query(warehouse, _FINDINGS)[1]}
    for fingerprint in fingerprints:
        if fingerprint not in rows:
            raise UserError(f"{warehouse} has no finding {fingerprint}")
    return {
        (rule, address, path if path.startswith(f"{inside}/") else join(inside, path))
        for rule, address, path in map(rows.__getitem__, fingerprints)
    }


def _changes(tree: Tree, inside: str, fixes: Fixes) -> Iterator[FileChange]:
    from pipeline.fix.source.patches import FileChange
    from pipeline.hcl.parser import encoded

    for (_, path), document in sorted(fixes.files.items()):
        relative = posixpath.relpath(f"/{tree.resolve(path)}", f"/{inside}")
        yield FileChange(relative, tree.read(path), encoded(document.text))


def _emit(output: bytes) -> None:
    """Print the output.

    A patch must keep its bytes, but a terminal must not be steered by them.
    """
    if sys.stdout.isatty():
        text = output.decode(errors="surrogateescape").replace("\r\n", "\n")
        print(printable(text, keep_lines=True), end="")
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(output)
    else:
        sys.stdout.write(output.decode(errors="surrogateescape"))
    sys.stdout.flush()


def _report(results: Sequence[Fixes], inside: str, is_written: bool) -> Iterator[str]:
    applied = {target for fixes in results for target in fixes.applied}
    outcomes = [outcome for fixes in results for outcome in fixes.outcomes]
    done = "fixed" if is_written else "in the patch"
    for target, status, note, *_ in sorted(outcomes, key=lambda o: (o.target.path, o.target.line)):
        path = posixpath.relpath(f"/{target.path}", f"/{inside}")
        state = done if target in applied else status
        yield f"{path}:{target.line}: {target.address} ({target.rule}): {state}. {note}"
    yield f"{len(applied)} of {len(outcomes)} {done}." if outcomes else "Nothing to fix."
