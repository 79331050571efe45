"""The managed resources that a data source waits for: it is read late if any of them changes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from pipeline.terraform.configs.model import Argument, Declaration
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.modules import ModuleInstance


def waits_for(reader: Instance) -> list[ExpandedBlock]:
    """Return the resources and module calls that a data source waits for.

    They come from `depends_on`, its own and its callers', and from its direct references.
    """
    direct = _blocks_named(_arguments(reader.declaration), reader.block.parent)
    blocks = [block for block in direct if block.declaration.kind == "resource"]
    for instance in reader.ancestry():
        if depends_on := instance.declaration.meta.arguments.get("depends_on"):
            blocks += _blocks_named([depends_on], instance.block.parent)
    return list(dict.fromkeys(block for block in blocks if block.declaration.kind != "data"))


def has_conditions(reader: Instance) -> bool:
    """Return whether a data source has a precondition or postcondition.

    If so, it waits for all that is upstream of it.
    """
    return any(b.type == "lifecycle" and b.body.blocks for b in reader.declaration.meta.blocks)


def upstream_of(block: ExpandedBlock) -> list[ExpandedBlock]:
    """Return resources and module calls that the block refers to, however indirectly."""
    found: dict[ExpandedBlock, None] = {}
    seen: set[tuple[ModuleInstance, str, str]] = set()
    waiting = [(_arguments(block.declaration), block.parent)]
    while waiting:
        arguments, module = waiting.pop()
        for other in _blocks_named(arguments, module):
            if other not in found:
                found[other] = None
                waiting.append((_arguments(other.declaration), module))
        for namespace, name, *_ in _names(arguments, module):
            if (module, namespace, name) in seen:
                continue
            seen.add((module, namespace, name))
            if namespace == "local" and name in module.module.locals:
                waiting.append((_arguments(module.module.locals[name]), module))
            elif namespace == "var" and module.call:
                passed = module.call.declaration.body.arguments.get(name)
                waiting.append(([passed] if passed else [], module.call.block.parent))
    return [other for other in found if other.declaration.kind in ("resource", "module")]


def _arguments(declaration: Declaration) -> list[Argument]:
    meta = declaration.meta.arguments
    ordering = [meta[name] for name in ("count", "for_each", "depends_on") if name in meta]
    ordering += [declaration.enabled] if declaration.enabled else []
    return [*(argument for _, argument in declaration.body.all_arguments()), *ordering]


def _names(arguments: Iterable[Argument], module: ModuleInstance) -> list[tuple[str, ...]]:
    traversals = module.evaluation.common.traversals
    return [names for argument in arguments for names in traversals.of(argument.expr)]


def _blocks_named(arguments: Iterable[Argument], module: ModuleInstance) -> Iterator[ExpandedBlock]:
    for names in _names(arguments, module):
        if block := module.block(".".join(names[: 3 if names[0] == "data" else 2])):
            yield block
