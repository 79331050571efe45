"""Corrects the separator in an import ID that the provider would refuse.

Today's plan fails, so there are no values to compare with.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pipeline.fix.outcomes import (
    IMPORT_ID_FORMAT,
    Target,
    target_of,
)
from pipeline.fix.proposals import Offer, Refusal, Rewrite
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.safety import check_provider_version
from pipeline.fix.source.expressions import readers_in
from pipeline.fix.source.splicing import FileSplice, Splice
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import (
    Call,
    Expr,
    Literal,
    Template,
    TupleOf,
    ungroup,
)
from pipeline.terraform.configs.local_values import local_at
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.references import address_of
from pipeline.terraform.evaluation.imports import imports_in
from pipeline.terraform.providers.schema import ImportFormat, ResourceType

_SEPARATORS = (",", ":", "/", "|", ";")
# Values that have separators of their own. Nothing says where an ARN or a URL ends.
_INDIVISIBLE = re.compile(
    r"(?<![\w-])arn:.*|\w+://.*|\d{1,3}(\.\d{1,3}){3}/\d+"
    r"|(?<![\w-])[0-9a-f]*(:[0-9a-f]*){2,7}(/\d+|(?![\w-]))",
    re.IGNORECASE,
)
_REGION = re.compile(r"@[a-z]{2,4}(-[a-z]+)+-\d+$")


class _RefusedImport(NamedTuple):
    """An `import` block with its IDs in all environments, of which the provider refuses some."""

    module: Module
    block: Declaration
    type: ResourceType
    ids: list[object]


def find(usage: ModuleUsage) -> list[Target]:
    return [target for target, _ in _refused_imports(usage)]


def propose(usage: ModuleUsage, offer: Offer) -> Iterator[Rewrite | Refusal]:
    for target, refused in _refused_imports(usage):
        if target in offer.targets and offer.is_wanted(target):
            try:
                splices, note = _separator(usage, *refused)
            except Declined as why:
                yield Refusal([target], why)
            else:
                yield Rewrite([target], splices, modules=(), note=note)


def _refused_imports(usage: ModuleUsage) -> Iterator[tuple[Target, _RefusedImport]]:
    for module in usage.group.modules:
        found: dict[Declaration, list[object]] = defaultdict(list)
        for use in usage.uses(module) if module.of_kind("import") else ():
            for each in imports_in(use.module):
                found[each.declaration].append(each.id)
        for block, ids in found.items():
            steps = re.sub(r"\[[^\]]*\]", "", block.address).split(".")
            type_ = usage.catalogue.resource(steps[-2].strip()) if len(steps) > 1 else None
            if type_ and any(isinstance(id_, str) and _is_refused(type_, id_) for id_ in ids):
                refused = _RefusedImport(module, block, type_, ids)
                yield target_of(IMPORT_ID_FORMAT, module, block), refused


def _is_refused(type_: ResourceType, id_: str) -> bool:
    if type_.import_patterns:
        return not any(re.search(each.regex, id_) for each in type_.import_patterns)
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
) -> tuple[list[FileSplice], str]:
    """Return the splices that swap the separator, and the note.

    Every separator must be written in the block, and only one swap may fit.
    """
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
    check_provider_version(usage, module, type_)
    wrong, right = swaps.pop()
    splices = [Splice(piece.start, piece.end, text.replace(wrong, right)) for piece, text in pieces]
    return [(argument.file, each) for each in splices], f'Separates the parts with "{right}".'


def _own_definition(module: Module, argument: Argument) -> Argument:
    """Return the value of the local that only this argument reads, or else the argument."""
    local = local_at(module, address_of(ungroup(argument.expr)))
    is_private = local and readers_in(module)[local.address] == [argument]
    return local.body.arguments["value"] if local and is_private else argument


def _written(expr: Expr) -> list[Literal]:
    """Return the text between the parts."""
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
    if wrong in ":/" and any(wrong in found[0] for found in _INDIVISIBLE.finditer(id_)):
        return False
    parts = id_.split(wrong)
    return len(parts) == len(form.parts) and all(
        part and (part.startswith("arn:") or not name.endswith("_arn"))
        for name, part in zip(form.parts, parts, strict=True)
    )
