"""`import` blocks, evaluated."""

from __future__ import annotations

from dataclasses import dataclass

from pipeline.terraform.configs.addresses import Address, parse_address
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.cells import Cell
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.values.model import Value


@dataclass(frozen=True)
class Import:
    """One instance of an import block. `to` is None where a key in it is not known.

    `id` is null where the block gives an `identity` instead.
    """

    declaration: Declaration
    to: Address | None
    id: Value


def imports_in(module: ModuleInstance) -> list[Import]:
    blocks = [module.block_for(declaration) for declaration in module.module.of_kind("import")]
    return [
        Import(block.declaration, _target(instance), instance.argument("id"))
        for block in blocks
        for instance in block.instances()
    ]


def _target(instance: Instance) -> Address | None:
    def parse() -> Address | None:
        to = instance.declaration.body.arguments.get("to")
        prefix = instance.block.parent.address
        return (*prefix, *parse_address(to.expr, instance.scope.evaluate)) if to else None

    return instance.evaluation.cells.peek(Cell(instance.declaration, parse, lambda _: None))
