"""The managed resources that a data source waits for: it is read late if any of them changes."""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.hcl.syntax import Expr
from pipeline.terraform.evaluation.blocks import Block, Instance
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.evaluation.references import references, traversal
from pipeline.terraform.model import Declaration


def waits_for(reader: Instance) -> list[Block]:
    """Resources and module calls: `depends_on`, its own and its callers', and direct references."""
    module, declaration = reader.block.parent, reader.declaration
    exprs = [argument.expr for _, argument in declaration.body.all_arguments()]
    exprs += [argument.expr for argument in (declaration.count, declaration.for_each) if argument]
    direct = [block for expr in exprs for block in blocks_named(expr, module)]
    blocks = [block for block in direct if block.declaration.kind == "resource"]
    for instance in reader.lineage():
        blocks += _depends_on(instance.declaration, instance.block.parent)
    return list(dict.fromkeys(block for block in blocks if block.declaration.kind != "data"))


def _depends_on(declaration: Declaration, module: ModuleInstance) -> Iterator[Block]:
    if argument := declaration.meta.arguments.get("depends_on"):
        yield from blocks_named(argument.expr, module)


def blocks_named(expr: Expr, module: ModuleInstance) -> Iterator[Block]:
    for reference in references(expr):
        names = traversal(reference)
        if block := module.block(".".join(names[: 3 if names[0] == "data" else 2])):
            yield block
