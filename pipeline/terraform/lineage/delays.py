"""Why Terraform may put off reading a data source until the apply."""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.references import attributes_read
from pipeline.terraform.lineage.marks import Obstacle


def ordered_after(module: Module, declaration: Declaration) -> Iterator[Obstacle]:
    """Yield the `depends_on` of a data source or module call, if it names what can change."""
    argument = declaration.meta.arguments.get("depends_on")
    if argument and (names := _blocks_named(module, [argument])):
        file = argument.file
        yield Obstacle("depends_on", file.path, argument.line, declaration.address, names)


def references_of(module: Module, reader: Declaration) -> Iterator[Obstacle]:
    """Yield a data source's direct references to resources, which count as a `depends_on`."""
    arguments = [argument for _, argument in reader.body.all_arguments()]
    if names := tuple(
        name for name in _blocks_named(module, arguments) if name in module.resources
    ):
        yield Obstacle("reference", reader.file.path, reader.line, reader.address, names)


def _blocks_named(module: Module, arguments: list[Argument]) -> tuple[str, ...]:
    read = dict.fromkeys(name for each in arguments for name, _ in attributes_read(each.expr))
    return tuple(
        name
        for name in read
        if name.startswith("module.") or (name in module.resources and not name.startswith("data."))
    )
