"""How many documents a data source finds in a YAML file of the repository."""

from __future__ import annotations

import re

from pipeline.hcl.syntax import Call, GetAttr, Literal, Template, ungroup
from pipeline.sources.tree import Unreadable, join
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import traversal
from pipeline.terraform.providers.quirks import DOCUMENT_LISTS

_PREAMBLE = re.compile(r"(?:[ \t]*(?:#.*)?\r?\n)*+---")
# A value that a template puts at the start of a line may be whole documents.
_FURTHER_DOCUMENT = re.compile(r"^(?:%\{[^}\n]*\})*(?:---|\$\{)", re.MULTILINE)


def has_one_document(module: Module, source: Declaration, attribute: str) -> bool:
    """Return whether the attribute lists the documents of a file that is written with one."""
    argument = source.body.arguments.get(DOCUMENT_LISTS.get((source.type, attribute), ""))
    match argument and ungroup(argument.expr):
        case Call("file" | "templatefile", (Template((GetAttr() as base, Literal() as rest)), *_)):
            is_beside = traversal(base) == ["path", "module"]
        case _:
            return False
    try:
        path = join(module.folder, f".{rest.value}")
        if not (is_beside and module.tree.is_file(path)):
            return False
        text = module.tree.read(path).decode(errors="replace")
    except Unreadable:
        return False
    preamble = _PREAMBLE.match(text)
    return _FURTHER_DOCUMENT.search(text, preamble.end() if preamble else 0) is None
