"""Which blocks read a block: directly, or through locals, data sources, inputs and outputs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.references import referenced_names, references
from pipeline.terraform.evaluation.blocks import ExpandedBlock
from pipeline.terraform.evaluation.modules import ModuleInstance

REPETITION = "count or for_each"
TRIGGER = "replace_triggered_by"

_Index = dict[str, list[tuple[Declaration, str]]]
_PASSING = ("local", "output", "data", "ephemeral", "resource", "module")


class Readers:
    """An index of the blocks that refer to each block. A reader may turn out not to change."""

    def __init__(self) -> None:
        self._indexes: dict[Module, _Index] = {}

    def of(
        self, block: ExpandedBlock, seen: set[tuple[ModuleInstance, str]]
    ) -> list[tuple[ExpandedBlock, str]]:
        """Return the resources and whole module calls that read the block, with the argument.

        Names in `seen` are not followed again.
        """
        found = []
        pending = [(block.parent, block.declaration.address)]
        for module, name in pending:
            if (module, name) in seen:
                continue
            seen.add((module, name))
            for declaration, argument in self._index(module.module).get(name, ()):
                if _is_whole(module, declaration, argument):
                    found.append((module.block_for(declaration), argument))
                else:
                    pending += _onwards(module, declaration, argument)
        return found

    def _index(self, module: Module) -> _Index:
        if module not in self._indexes:
            index = self._indexes[module] = defaultdict(list)
            for declaration in module.declarations:
                if declaration.kind in _PASSING:
                    for name, argument in dict.fromkeys(_reads(declaration)):
                        index[name].append((declaration, argument))
        return self._indexes[module]


def _is_whole(module: ModuleInstance, declaration: Declaration, argument: str) -> bool:
    if declaration.kind != "module":
        return declaration.kind == "resource"
    return argument == REPETITION or isinstance(module.block_for(declaration).target, str)


def _onwards(
    module: ModuleInstance, declaration: Declaration, argument: str
) -> list[tuple[ModuleInstance, str]]:
    """Return the names under which what the declaration reads is passed on."""
    if declaration.kind == "module":
        calls = module.block_for(declaration).instances()
        return [(call.child, f"var.{argument}") for call in calls if call.child]
    if declaration.kind != "output":
        return [(module, declaration.address)]
    if module.call is None:
        return []
    caller, address = module.call.block.parent, module.call.declaration.address
    return [(caller, f"{address}.{declaration.name}"), (caller, f"{address}.*")]


def _reads(declaration: Declaration) -> Iterator[tuple[str, str]]:
    for name, argument in _arguments(declaration):
        for reference in references(argument.expr):
            names = referenced_names(reference)
            size = 3 if names[0] in ("data", "ephemeral") else 2
            address = ".".join(names[:size])
            yield address, name
            if names[0] == "module":
                yield f"{address}.{names[2] if len(names) > size else '*'}", name


def _arguments(declaration: Declaration) -> Iterator[tuple[str, Argument]]:
    for path, argument in declaration.body.all_arguments():
        yield path.partition(".")[0], argument
    if repeated := declaration.count or declaration.for_each:
        yield REPETITION, repeated
    if trigger := declaration.lifecycle(TRIGGER):
        yield TRIGGER, trigger
