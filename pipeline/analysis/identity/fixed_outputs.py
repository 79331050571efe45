"""Which outputs of a counted module call stay as they are when its instances shift."""

from __future__ import annotations

from collections.abc import Iterator, Set

from pipeline.analysis.identity.read_parts import is_always_set
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.references import attributes_read
from pipeline.terraform.lineage.marks import Origin


def is_fixed_output(name: str, instances: Origin, shifted: Set[str | None]) -> bool:
    """Return whether none of the call's `shifted` inputs reaches the output.

    None among those stands for a pick that the module makes itself, by an index that it is given.
    """
    call, context = instances.declaration, instances.context
    child = context.lineage.loader.child(context.module, call) if call and context else None
    if not (call and isinstance(child, Module) and child.is_complete):
        return False
    output = child.outputs.get(name)
    return output is not None and not any(
        each in shifted or (None in shifted and "count" in call.body.arguments[each].text)
        for each in _inputs_behind(child, output)
        if each in call.body.arguments
    )


def _inputs_behind(module: Module, output: Declaration) -> Iterator[str]:
    """Yield the variables that the output reads, through any number of locals and blocks."""
    blocks = (*module.locals.values(), *module.resources.values(), *module.calls.values())
    named, seen = {each.address: each for each in blocks}, set[tuple[str, str | None]]()
    for argument in (pending := _deciding(output, None)):
        for address, attribute in attributes_read(argument.expr):
            if address.startswith("var."):
                yield address.removeprefix("var.")
            elif address in named and (address, attribute) not in seen:
                seen.add((address, attribute))
                pending += _deciding(named[address], attribute)


def _deciding(block: Declaration, attribute: str | None) -> list[Argument]:
    """Return the arguments on which an attribute depends: all, unless a resource writes it."""
    meta = [argument for _, argument in block.meta.all_arguments()]
    if block.kind == "resource" and attribute and is_always_set(block, attribute):
        return [block.body.arguments[attribute], *meta]
    return [*(argument for _, argument in block.body.all_arguments()), *meta]
