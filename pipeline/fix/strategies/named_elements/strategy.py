"""Converts a project's blocks, after naming the elements of the lists that have no keys."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import TypeAlias

from pipeline.fix.outcomes import FixRequest, FixStatus, Outcome, Target
from pipeline.fix.reasons import Declined
from pipeline.fix.safety import Writable, is_tested
from pipeline.fix.source.expressions import Reshaped
from pipeline.fix.strategies.for_each.strategy import Converter, Fixes, edited_files
from pipeline.fix.strategies.key_attribute.strategy import LabelledList, labelled_list
from pipeline.fix.strategies.named_elements.names import NamedList, named_list
from pipeline.fix.strategies.named_elements.rewriting import naming_splices
from pipeline.fix.usage import ModuleUsage
from pipeline.fix.verification import Verifier
from pipeline.hcl.syntax import Document
from pipeline.terraform.configs.model import Declaration

Renamed: TypeAlias = NamedList | LabelledList

MAX_TRIED_SINGLY = 31


def convert(usage: ModuleUsage, request: FixRequest) -> Fixes:
    """Lists whose values give no keys get a second try, with names for their elements."""
    plain = Converter(usage, request)
    lists = _nameable(usage, plain.prospects())
    with suppress(Declined):
        if lists:
            return _convert_named(usage, request, plain, lists)
    # One list that cannot take its names must not keep the others from theirs.
    distinct = list(dict.fromkeys(lists.values()))
    if len(distinct) > 1 and not (request.is_hurried and len(distinct) > MAX_TRIED_SINGLY):
        sound = {named for named in distinct if _can_be_named(usage, request, named)}
        with suppress(Declined):
            if lists := {target: named for target, named in lists.items() if named in sound}:
                return _convert_named(usage, request, plain, lists)
    return plain.fixes


def _nameable(usage: ModuleUsage, plain: Fixes) -> dict[Target, Renamed]:
    """A local value that two lists share can take only one shape, which the first decides."""
    lists: dict[Target, Renamed] = {}
    is_map: dict[Declaration, bool] = {}
    for target, loop in plain.keyless.items():
        module = usage.loader.module(target.folder)
        named = named_list(usage, module, loop)
        if named and any(is_tested(m.tree, h.address) for m, h in named.holders):
            continue
        if named and all(is_map.get(h, named.is_map) == named.is_map for _, h in named.holders):
            is_map |= {holder: named.is_map for _, holder in named.holders}
            lists[target] = named
        elif labelled := labelled_list(usage, module, loop):
            lists[target] = labelled
    return lists


def _can_be_named(usage: ModuleUsage, request: FixRequest, named: Renamed) -> bool:
    with suppress(Declined):
        return bool(_named_files(usage, request, [named]))
    return False


def _convert_named(
    usage: ModuleUsage, request: FixRequest, plain: Converter, lists: Mapping[Target, Renamed]
) -> Fixes:
    """A list keeps its names only if they lead to a fix, and cost no other block its own."""
    offered = lists
    fixes = tried = _with_names(usage, request, lists.values())
    while (used := {lists[t] for t in fixes.applied if t in lists}) != set(lists.values()):
        lists = {target: named for target, named in lists.items() if named in used}
        fixes = _with_names(usage, request, lists.values()) if lists else plain.fixes
    kept = set(fixes.applied)
    if not (kept.issuperset(plain.prospects().applied) or kept.issuperset(plain.fixes.applied)):
        return plain.fixes
    waiting = {each.target: each for each in tried.outcomes if each.status is FixStatus.NEEDS_FLAG}
    outcomes = [
        waiting.get(each.target, each) if each.target in fixes.keyless else each
        for each in fixes.outcomes
    ]
    outcomes = [_warned(each, offered.get(each.target)) for each in outcomes]
    refused = [target for target in fixes.refused if target not in waiting]
    return replace(fixes, outcomes=outcomes, refused=refused)


def _warned(outcome: Outcome, named: Renamed | None) -> Outcome:
    if outcome.status is FixStatus.DECLINED or not (named and named.retyped):
        return outcome
    variables = " and ".join(sorted({each.address for each in named.retyped}))
    warning = f"Changes the type of {variables}, and what each caller passes."
    return outcome._replace(note=f"{outcome.note} {warning}")


def _named_files(
    usage: ModuleUsage, request: FixRequest, lists: list[Renamed]
) -> dict[str, Document]:
    splices = [*naming_splices([each for each in lists if isinstance(each, NamedList)])]
    splices += [
        splice for each in lists if isinstance(each, LabelledList) for splice in each.splices
    ]
    files = edited_files(splices, Writable(usage.loader.tree, request))
    verifier, reshaped = Verifier(usage), reduce(Reshaped.including, (x.reshaped for x in lists))
    modules = {module for named in lists for module in named.modules}
    verifier.check_values(sorted(modules, key=lambda each: each.folder), files, reshaped)
    return files


def _with_names(usage: ModuleUsage, request: FixRequest, wanted: Iterable[Renamed]) -> Fixes:
    files = _named_files(usage, request, list(dict.fromkeys(wanted)))
    fixes = Converter(usage.edited(files), request).fixes.located(usage)
    return replace(fixes, files=files | fixes.files)
