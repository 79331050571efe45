"""Writes down what each instance of a pool has today, where its module does not write the list."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pipeline.fix.source.expressions import (
    Code,
    addresses_in,
    arguments_of,
    code_of,
    plural_to_singular,
    variable_at,
)
from pipeline.fix.source.splicing import FileSplice, Splice
from pipeline.fix.strategies.for_each.second_lists import choices_of, is_slots, values_at
from pipeline.fix.strategies.for_each.selections import ElementRead, PositionUses
from pipeline.fix.strategies.frozen.guards import Reader, guard_splices
from pipeline.fix.strategies.frozen.maps import Entries, FrozenMap, noun, spoken
from pipeline.fix.strategies.frozen.writer import MapWriter
from pipeline.fix.usage import ModuleUsage, ModuleUse
from pipeline.hcl.syntax import Call, Expr, Template, walk
from pipeline.terraform.configs.local_values import local_at
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.values.secrets import is_secret_name

_INDEX = ("count.index",)
_ALLOCATING = frozenset({"cidrhost", "cidrsubnet"})
_MAKING_TEXT = frozenset({"format", "formatlist", "join", "replace"})


class Assignment(NamedTuple):
    """A read of a list by a pool's index, and the map from index to value that replaces it."""

    block: Declaration
    argument: Argument
    read: ElementRead
    frozen: FrozenMap


def assignments_of(
    usage: ModuleUsage, module: Module, block: Declaration, pinned: Sequence[object]
) -> list[Assignment]:
    """Return the block's reads whose values are known, apart from the nodes in `pinned`."""
    finder, found = PositionUses(module, _INDEX), []
    for name, argument in arguments_of(block):
        for read in finder.in_code(name, code_of(argument)):
            if isinstance(read, ElementRead) and all(read.node is not each for each in pinned):
                frozen = _assigned(usage, module, block, read)
                if _can_be_written(usage, module, read, frozen):
                    found.append(Assignment(block, argument, read, frozen))
    return found


def _can_be_written(
    usage: ModuleUsage, module: Module, read: ElementRead, frozen: FrozenMap
) -> bool:
    uses = usage.uses(module)
    if is_secret_name(f"{read.argument} {read.code.text}"):
        return False
    if is_slots(module, read.collection):
        return False
    # A pool without instances has no assignment to keep.
    if not all(use in frozen.entries for use in uses) or not any(map(frozen.entries.get, uses)):
        return False
    return not (_is_placeholder(frozen, uses) or _is_worked_out(usage, module, read.collection))


def _is_placeholder(frozen: FrozenMap, uses: Sequence[ModuleUse]) -> bool:
    """Return whether all instances have one default value, which the list is there to override."""
    values = {value for use in uses for value in frozen.entries[use].values()}
    return len(values) == 1 and frozen.rests_on_defaults


def _is_worked_out(usage: ModuleUsage, module: Module, items: Code) -> bool:
    """Return whether the elements are computed, so that a copy would not follow its inputs."""
    pending, seen = [(module, items)], set()
    for at, code in pending:
        calls = {node.name for node in walk(code.expr) if isinstance(node, Call)}
        if at is not module and (calls & _ALLOCATING or is_slots(at, code)):
            return True
        if any(_makes_text(node) and addresses_in(node) for node in walk(code.expr)):
            return True
        for address in (each for each in addresses_in(code.expr) if (at, each) not in seen):
            seen.add((at, address))
            if local := local_at(at, address):
                pending.append((at, code_of(local.body.arguments["value"])))
            elif variable := variable_at(at, address):
                pending += [
                    (caller, code_of(given))
                    for caller, call in usage.lineage.callers.get(at, ())
                    if (given := call.body.arguments.get(variable.name))
                ]
    return False


def _makes_text(node: Expr) -> bool:
    return isinstance(node, Template) or (isinstance(node, Call) and node.name in _MAKING_TEXT)


def _assigned(
    usage: ModuleUsage, module: Module, block: Declaration, read: ElementRead
) -> FrozenMap:
    def entries_in(use: ModuleUse) -> Entries | None:
        keys = use.module.block_for(block).expansion.keys
        if keys is None:
            return None
        values = values_at(module, use, read.code, _INDEX, [int(str(key)) for key in keys])
        return None if values is None else dict(zip(map(str, keys), values, strict=True))

    what = noun(module, read.collection, read.argument.rpartition(".")[2])
    owner = plural_to_singular(block.name.replace("-", "_"))
    name = f"{what}_by_index" if owner in ("this", "main", "default") else f"{what}_by_{owner}"
    comment = (
        f"The {spoken(what)} of each instance of {block.address},"
        " fixed so that editing the list moves none."
    )
    uses = [use for use in usage.uses(module) if entries_in(use)]
    choices = choices_of(module, read, uses)
    assert block.count
    inputs = [read.code, code_of(block.count)]
    return FrozenMap(
        usage, module, name, comment, "a value", [read.collection], entries_in, choices, inputs
    )


def assignment_splices(found: Sequence[Assignment], writer: MapWriter) -> Iterator[FileSplice]:
    readers = []
    for block, argument, read, frozen in found:
        name = writer.reference(frozen, block)
        yield argument.file, Splice(read.node.start, read.node.end, f"{name}[count.index]")
        readers.append(Reader(frozen, name, block, "tostring(count.index)", read.code, ()))
    yield from guard_splices(readers)
