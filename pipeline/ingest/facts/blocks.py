"""Blocks, module calls and references. Argument values stay out: secrets get committed."""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.hcl import syntax
from pipeline.ingest.facts.rows import Rows, place
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import address_of
from pipeline.urls import redact


def record(rows: Rows, loader: Loader, module: Module) -> None:
    for declaration in module.declarations:
        at, body = place(module, declaration), declaration.body
        names = dict.fromkeys([*body.arguments, *(block.type for block in body.blocks)])
        rows.add(
            "block_facts",
            **at,
            end_line=declaration.file.line(declaration.end),
            kind=declaration.kind,
            type=declaration.type or None,
            name=declaration.name or None,
            provider=_provider(declaration),
            arguments=" ".join(names),
        )
        if declaration.kind == "module":
            _record_call(rows, loader, module, declaration)
        if declaration.kind != "variable":
            for name, argument in (*body.all_arguments(), *declaration.meta.all_arguments()):
                for target in _targets(module, argument.expr):
                    rows.add("block_references", **at, argument=name, target=target)


def _provider(declaration: Declaration) -> str | None:
    if chosen := declaration.meta.arguments.get("provider"):
        return chosen.text.strip('"').partition(".")[0]
    return declaration.type.partition("_")[0] or None


def _record_call(rows: Rows, loader: Loader, module: Module, call: Declaration) -> None:
    source, child = literal_string(call.meta.arguments.get("source")), loader.child(module, call)
    target = child if isinstance(child, Module) else None
    rows.add(
        "module_calls",
        **place(module, call),
        source=source and redact(source),
        version=literal_string(call.meta.arguments.get("version")),
        target_repo=target.tree.repo if target else None,
        target_dir=target.folder if target else None,
        unresolved_reason=child if isinstance(child, str) else None,
    )


def _targets(module: Module, expr: syntax.Expr) -> Iterator[str]:
    pending = [expr]
    while pending:
        node = pending.pop()
        if type(node) is syntax.GetAttr:
            if (address := address_of(node)) and _is_declared(module, address):
                yield address
            else:
                pending.append(node.target)
        elif type(node) is not syntax.Literal:
            pending += syntax.children(node)


def _is_declared(module: Module, address: str) -> bool:
    return address.startswith(("var.", "local.", "module.")) or address in module.resources
