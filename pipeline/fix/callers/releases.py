"""The order in which to release a breaking fix, and the edits that name the new release."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from pipeline.fix.callers.wider_usage import outside_callers
from pipeline.fix.source.splicing import Splice, edited
from pipeline.fix.unit_moves import unit_file
from pipeline.fix.usage import ModuleUsage, ModuleUse
from pipeline.hcl.syntax import Attribute, Document, Literal, ungroup
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.overlay import RepoPath

_REF = re.compile(
    r'(?<=[?&]ref=)[^"&$%/]+(?:/(?!/)[^"&$%/]+)*(?=["&]|//)|(?<=[?&]version=)[^"&$%]+(?=["&])'
)


class Dependency(NamedTuple):
    """A call, or with no `call` a unit, in the file `at`, that names a module of `callee`.

    It `is_pinned` to a tag, a commit or a version, and otherwise follows a branch.
    """

    at: RepoPath
    call: str | None
    callee: str
    is_pinned: bool


def dependency_chains(usage: ModuleUsage, module: Module) -> set[tuple[Dependency, ...]]:
    """Return each way from the module up to a root in another repository, nearest first."""
    others = outside_callers(usage, module)
    chains = {tuple(_dependencies(other, use)) for other in others for use in other.uses(module)}
    # A call that is switched off in every known environment still names a release.
    direct = {
        _dependency(other, caller, call, module.tree.repo)
        for other in others
        for callee in other.with_callers(module)
        if callee.tree is module.tree
        for caller, call in other.lineage.callers.get(callee, ())
        if caller.tree is not module.tree and caller in other.with_callers(module)
    }
    return chains | {(each,) for each in direct.difference(*chains)}


def wrappers(usage: ModuleUsage, module: Module) -> set[RepoPath]:
    """Return the folders in other repositories that call the module and are libraries too."""
    return {
        RepoPath(other.loader.tree.repo, each.module)
        for other in outside_callers(usage, module)
        for each in other.environments(module)
        if other.is_library(each)
    }


def _dependency(other: ModuleUsage, caller: Module, call: Declaration, callee: str) -> Dependency:
    package = other.loader.package_of(caller, call)
    at = RepoPath(call.file.repo, call.file.path)
    return Dependency(at, call.name, callee, bool(package and package.version))


def _dependencies(other: ModuleUsage, use: ModuleUse) -> Iterator[Dependency]:
    for instance in use.module.ancestry():
        callee = instance.module.tree.repo
        if instance.call and (caller := instance.call.block.parent.module).tree.repo != callee:
            yield _dependency(other, caller, instance.call.declaration, callee)
    if (remote := use.environment.remote) and (file := unit_file(other, use.environment)):
        callee = use.environment.root_module(other.loader).tree.repo
        is_pinned = bool(remote.package and remote.package.version)
        yield Dependency(RepoPath(file.repo, file.path), None, callee, is_pinned)


def release_order(own: str, chains: Iterable[Sequence[Dependency]]) -> list[str] | None:
    """Return the repositories in the order in which to change them, or None if there is none.

    A pinned caller follows its module. One that would get the change unasked goes before it:
    Terraform refuses to plan its moved blocks until then, where without them it would destroy.
    """
    earlier: dict[str, set[str]] = defaultdict(set, {own: set()})
    for chain in chains:
        trigger, is_unasked = own, False
        for each in chain:
            is_unasked = is_unasked or not each.is_pinned
            if each.is_pinned:
                earlier[each.at.repo].add(each.callee)
            if is_unasked:
                earlier[trigger].add(each.at.repo)
            else:
                trigger = each.at.repo
    graph = {repo: sorted(earlier[repo]) for repo in sorted(earlier)}
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError:
        return None


def with_release(document: Document, dependency: Dependency, release: str) -> Document | None:
    """Return the file with the call or unit naming the release. None if no literal names one."""
    header = ("module", [dependency.call]) if dependency.call else ("terraform", [])
    for block in (each for each in document.blocks if (each.type, list(each.labels)) == header):
        if splice := _naming(document.text, {a.name: a for a in block.attributes}, release):
            return edited(document, [splice])
    return None


def _naming(text: str, arguments: Mapping[str, Attribute], release: str) -> Splice | None:
    if (version := arguments.get("version")) and isinstance(ungroup(version.expr), Literal):
        return Splice(version.expr.start, version.expr.end, f'"{release.removeprefix("v")}"')
    source = arguments.get("source")
    if source and (ref := _REF.search(text, source.expr.start, source.expr.end)):
        is_version = text.endswith("version=", 0, ref.start())
        return Splice(*ref.span(), release.removeprefix("v") if is_version else release)
    return None
