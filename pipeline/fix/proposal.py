"""Every fix for a project, as one consistent set of new files."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from traceback import extract_tb

from pipeline.fix.conversion import Converter, Fixes, edited_files, positional_blocks, targets_among
from pipeline.fix.corrections import correct, correctable
from pipeline.fix.naming import NamedList, named_list
from pipeline.fix.outcomes import Declined, Outcome, Request, Status, Target
from pipeline.fix.project import Project
from pipeline.fix.reshaping import naming_splices
from pipeline.fix.safety import Writable
from pipeline.fix.verification import Verifier
from pipeline.hcl.syntax import Document
from pipeline.sources.tree import Unreadable
from pipeline.terraform.model import Declaration

MAX_TRIED_SINGLY = 31


def propose(project: Project, request: Request) -> Fixes:
    """The small fixes come first: until they are made, there is no plan to keep empty."""
    try:
        small = correct(project, request)
        large = _convert(project.edited(small.files) if small.files else project, request)
    except Exception as error:  # An audit must keep its findings, whatever goes wrong here.
        return _failed(project, request, error)
    return Fixes(
        small.files | large.files,
        small.outcomes + large.outcomes,
        small.applied + large.applied,
        large.scripts,
    )


def _convert(project: Project, request: Request) -> Fixes:
    """Lists whose values give no keys get a second try, with names for their elements."""
    plain = Converter(project, request).convert()
    lists = _nameable(project, plain)
    with suppress(Declined):
        if lists:
            return _convert_named(project, request, plain, lists)
    # One list that cannot take its names must not keep the others from theirs.
    distinct = list(dict.fromkeys(lists.values()))
    if len(distinct) > 1 and not (request.is_hurried and len(distinct) > MAX_TRIED_SINGLY):
        sound = {named for named in distinct if _can_be_named(project, request, named)}
        with suppress(Declined):
            if lists := {target: named for target, named in lists.items() if named in sound}:
                return _convert_named(project, request, plain, lists)
    return plain


def _nameable(project: Project, plain: Fixes) -> dict[Target, NamedList]:
    """A local value that two lists share can take only one shape, which the first decides."""
    lists: dict[Target, NamedList] = {}
    is_map: dict[Declaration, bool] = {}
    for target, loop in plain.keyless.items():
        named = named_list(project, project.loader.module(target.folder), loop)
        if named and all(is_map.get(h, named.is_map) == named.is_map for _, h in named.holders):
            is_map |= {holder: named.is_map for _, holder in named.holders}
            lists[target] = named
    return lists


def _can_be_named(project: Project, request: Request, named: NamedList) -> bool:
    with suppress(Declined):
        return bool(_named_files(project, request, [named]))
    return False


def _convert_named(
    project: Project, request: Request, plain: Fixes, lists: Mapping[Target, NamedList]
) -> Fixes:
    """A list keeps its names only if they lead to a fix, and cost no other block its own."""
    offered = lists
    fixes = tried = _with_names(project, request, lists.values())
    while (used := {lists[t] for t in fixes.applied if t in lists}) != set(lists.values()):
        lists = {target: named for target, named in lists.items() if named in used}
        fixes = _with_names(project, request, lists.values()) if lists else plain
    if not set(plain.applied) <= set(fixes.applied):
        return plain
    waiting = {each.target: each for each in tried.outcomes if each.status is Status.NEEDS_FLAG}
    outcomes = [
        waiting.get(each.target, each) if each.target in fixes.keyless else each
        for each in fixes.outcomes
    ]
    return replace(fixes, outcomes=[_warned(each, offered.get(each.target)) for each in outcomes])


def _warned(outcome: Outcome, named: NamedList | None) -> Outcome:
    if outcome.status is Status.DECLINED or not (named and named.callers):
        return outcome
    _, variable = named.holders[0]
    warning = f"Changes the type of {variable.address}, and what each caller passes."
    return outcome._replace(note=f"{outcome.note} {warning}")


def _named_files(project: Project, request: Request, lists: list[NamedList]) -> dict[str, Document]:
    files = edited_files(naming_splices(lists), Writable(project.loader.tree, request))
    verifier, reshaped = Verifier(project), [each for named in lists for each in named.reshaped]
    for module in dict.fromkeys(module for named in lists for module in named.modules):
        verifier.check_values(module, files, reshaped)
    return files


def _with_names(project: Project, request: Request, wanted: Iterable[NamedList]) -> Fixes:
    files = _named_files(project, request, list(dict.fromkeys(wanted)))
    fixes = Converter(project.edited(files), request).convert()
    return replace(fixes, files=files | fixes.files)


def _failed(project: Project, request: Request, error: Exception) -> Fixes:
    """An arbitrary error's message may quote a secret, so its kind and place stand for it."""
    frame = extract_tb(error.__traceback__)[-1]
    fault = f"{type(error).__name__} in {frame.name}, {Path(frame.filename).name}:{frame.lineno}"
    why = Declined(f"tfaudit failed while working out the fix ({fault})", "Please report it")
    if isinstance(error, Unreadable):
        why = Declined(str(error), "Make it readable, and run the fix again")
    targets = correctable(project)
    for module, blocks in positional_blocks(project).items():
        targets += targets_among(module, blocks).values()
    return Fixes(
        outcomes=[Outcome(t, Status.DECLINED, str(why)) for t in targets if request.wants(t)]
    )
