"""The small fixes: `.id` on a type that has none, and an import ID with the wrong separator.

Both make a plan possible that fails today, so there is no earlier plan to compare with.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

from pipeline.fix.outcomes import (
    IMPORT_ID_FORMAT,
    MISSING_ID,
    FixRequest,
    FixStatus,
    Outcome,
    Target,
    target_of,
)
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.safety import Writable
from pipeline.fix.source.expressions import arguments_of, local_at, readers_in
from pipeline.fix.source.splicing import Splice
from pipeline.fix.strategies.for_each.strategy import Fixes, edited_files
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import (
    Call,
    Expr,
    GetAttr,
    Index,
    Literal,
    Template,
    TupleOf,
    ungroup,
    walk,
)
from pipeline.sources.modules.versions import select_version
from pipeline.terraform.configs.model import Argument, Declaration, Module, SourceFile
from pipeline.terraform.configs.references import address_of
from pipeline.terraform.evaluation.imports import imports_in
from pipeline.terraform.lineage.reads import BlockRead
from pipeline.terraform.providers.schema import ImportFormat, ResourceType

FileSplices: TypeAlias = list[tuple[SourceFile, Splice]]
Correction: TypeAlias = Callable[[], tuple[FileSplices, str]]

_SEPARATORS = (",", ":", "/", "|", ";")
_REGION = re.compile(r"@[a-z]{2,4}(-[a-z]+)+-\d+$")


def correct(usage: ModuleUsage, request: FixRequest) -> Fixes:
    fixes, edits = Fixes(), []
    writable = Writable(usage.loader.tree, request)
    for target, correction in (*_missing_ids(usage), *_import_ids(usage)):
        if request.wants(target):
            try:
                own, note = correction()
                edited_files(own, writable)
            except Declined as declined:
                fixes.outcomes.append(Outcome(target, FixStatus.DECLINED, str(declined)))
            else:
                edits += own
                fixes.outcomes.append(Outcome(target, FixStatus.AVAILABLE, note))
                fixes.applied.append(target)
    fixes.files = edited_files(edits, writable)
    return fixes


def correctable(usage: ModuleUsage) -> list[Target]:
    return [target for target, _ in (*_missing_ids(usage), *_import_ids(usage))]


def _missing_ids(usage: ModuleUsage) -> Iterator[tuple[Target, Correction]]:
    readers: dict[tuple[Module, Declaration], list[BlockRead]] = defaultdict(list)
    for read in usage.lineage.reads.found:
        if read.index is None and read.module in usage.modules:
            readers[read.module, read.reader].append(read)
    for (module, reader), reads in readers.items():
        faulty = {r.offset for r in reads if (found := _type_of(usage, r)) and not found.has_id}
        if faulty:
            places = [[read for read in reads if read.offset == at] for at in sorted(faulty)]
            yield target_of(MISSING_ID, module, reader), partial(_identifiers, usage, places)


def _type_of(usage: ModuleUsage, read: BlockRead) -> ResourceType | None:
    is_managed = read.target.kind == "resource"
    return usage.catalogue.resource(read.target.type) if is_managed else None


def _identifiers(
    usage: ModuleUsage, places: Sequence[Sequence[BlockRead]]
) -> tuple[FileSplices, str]:
    edits, names = [], set()
    for reads in places:
        types = [_type_of(usage, read) for read in reads]
        identities = {() if each is None or each.has_id else each.identity for each in types}
        if len(identities) > 1 or len(identity := identities.pop()) != 1:
            raise Declined(
                FixReason.NO_IDENTIFIER,
                f"No single attribute identifies {reads[0].target.address}",
                "Read the attributes that this use needs",
            )
        for read, type_ in zip(reads, types, strict=True):
            _check_provider(usage, read.target_module, type_)
        edits.append(_id_splice(reads[0], identity[0]))
        names.add(identity[0])
    return edits, f"Reads {' and '.join(sorted(names))} instead of id."


def _id_splice(read: BlockRead, name: str) -> tuple[SourceFile, Splice]:
    for _, argument in arguments_of(read.reader):
        nodes = list(walk(argument.expr)) if argument.start < read.offset <= argument.end else []
        around = [node for node in nodes if node.start < read.offset <= node.end]
        if any(isinstance(node, Call) and node.name in ("try", "can") for node in around):
            break
        for node in (node for node in around if node.end == read.offset):
            match node:
                case GetAttr(_, "id"):
                    return argument.file, Splice(node.end - len("id"), node.end, name)
                case Index(_, Literal("id") as key) | Call("lookup", (_, Literal("id") as key)):
                    return argument.file, Splice(key.start, key.end, f'"{name}"')
    raise Declined(
        FixReason.FALLBACK_IN_USE,
        "The read has a fallback that is in use today, so correcting it would change the plan",
        f"Read {name} instead, and review the plan",
    )


def _check_provider(usage: ModuleUsage, module: Module, type_: ResourceType | None) -> None:
    """The facts are those of one version of the provider."""
    if type_ is None or type_.version is None:
        return
    for wanted in _provider_versions(usage.with_callers(module), type_.name.partition("_")[0]):
        if select_version([type_.version], wanted) is None:
            raise Declined(
                FixReason.PROVIDER_VERSION,
                f"The module does not allow version {type_.version} of the provider, which the"
                " finding rests on",
                "Check the documentation of the version in use",
            )


def _provider_versions(modules: Sequence[Module], provider: str) -> Iterator[str]:
    for settings in (each for module in modules for each in module.of_kind("terraform")):
        for path, argument in settings.body.all_arguments():
            if path == f"required_providers.{provider}":
                texts = [node.value for node in walk(argument.expr) if isinstance(node, Literal)]
                yield from (t for t in texts if isinstance(t, str) and re.match(r"\s*[\d<>=~!]", t))


def _import_ids(usage: ModuleUsage) -> Iterator[tuple[Target, Correction]]:
    for module in usage.modules:
        found: dict[Declaration, list[object]] = defaultdict(list)
        for use in usage.uses(module) if module.of_kind("import") else ():
            for each in imports_in(use.module):
                found[each.declaration].append(each.id)
        for block, ids in found.items():
            steps = re.sub(r"\[[^\]]*\]", "", block.address).split(".")
            type_ = usage.catalogue.resource(steps[-2].strip()) if len(steps) > 1 else None
            if type_ and any(isinstance(id_, str) and _is_refused(type_, id_) for id_ in ids):
                correction = partial(_separator, usage, module, block, type_, ids)
                yield target_of(IMPORT_ID_FORMAT, module, block), correction


def _is_refused(type_: ResourceType, id_: str) -> bool:
    if not type_.import_formats or (type_.imports_arn and id_.startswith("arn:")):
        return False
    bare = _REGION.sub("", id_) if type_.regional else id_
    return not any(_fits(form, bare) for form in type_.import_formats)


def _fits(form: ImportFormat, id_: str) -> bool:
    parts = id_.split(form.separator) if form.separator else [id_]
    if len(parts) < len(form.parts) or (len(parts) > len(form.parts) and not form.open_ended):
        return False
    return all(parts[at] or at in form.may_be_empty for at in range(len(form.parts)))


def _separator(
    usage: ModuleUsage, module: Module, block: Declaration, type_: ResourceType, ids: list[object]
) -> tuple[FileSplices, str]:
    """Every separator must be written in the block, and only one swap may fit."""
    argument = _own_definition(module, block.body.arguments["id"])
    pieces = [(piece, argument.file.text(piece)) for piece in _written(argument.expr)]
    is_joined = isinstance(ungroup(argument.expr), Call)
    swaps = {
        (wrong, form.separator)
        for form in type_.import_formats
        for wrong in _SEPARATORS
        if form.separator and all(_swap_fits(form, wrong, id_) for id_ in ids)
        if sum(text.count(wrong) for _, text in pieces) == (1 if is_joined else len(form.parts) - 1)
    }
    if len(swaps) != 1:
        raise Declined(
            FixReason.IMPORT_ID_PARTS,
            "The ID is not just the right parts with another separator written between them",
            "Write it in the form that the finding gives",
        )
    _check_provider(usage, module, type_)
    wrong, right = swaps.pop()
    splices = [Splice(piece.start, piece.end, text.replace(wrong, right)) for piece, text in pieces]
    return [(argument.file, each) for each in splices], f'Separates the parts with "{right}".'


def _own_definition(module: Module, argument: Argument) -> Argument:
    """That of the local value which the argument names, if nothing else reads it."""
    local = local_at(module, address_of(ungroup(argument.expr)))
    is_private = local and readers_in(module)[local.address] == [argument]
    return local.body.arguments["value"] if local and is_private else argument


def _written(expr: Expr) -> list[Literal]:
    """The text between the parts."""
    parts: Sequence[Expr] = [expr := ungroup(expr)]
    match expr:
        case Template():
            parts = expr.parts
        case Call("join", (separator, TupleOf(_))):
            parts = [separator]
    return [part for part in parts if isinstance(part, Literal)]


def _swap_fits(form: ImportFormat, wrong: str, id_: object) -> bool:
    if not isinstance(id_, str) or not form.separator or form.separator in id_:
        return False
    return len(parts := id_.split(wrong)) == len(form.parts) and all(parts)
