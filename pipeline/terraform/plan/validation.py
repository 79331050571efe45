"""Errors that an edit brings into a configuration, even where no instance reads the faulty part.

An error that was there before is left out: that configuration was applied, so it is more likely
tfaudit's own, or that of another version.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from pipeline.terraform.configs.addresses import EVERY
from pipeline.terraform.configs.declarations import declarations_in
from pipeline.terraform.configs.loader import is_override_file
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.references import FreeNames, attributes_read, traversal
from pipeline.terraform.evaluation.cells import Cell
from pipeline.terraform.evaluation.expressions import Scope
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.values.model import Cause, Value
from pipeline.terraform.values.unknowns import is_sensitive, reasons_in, unmark

# An error has a place only where a whole value fails, and not a branch that may never be taken.
_PLACED = re.compile(r"(.*) \(([^()]+:\d+)\)", re.DOTALL)
_ORDERING = ("count", "for_each", "depends_on")
# `ingress.value` is a dynamic block's iterator, and a resource's type has an underscore.
_DECLARABLE = re.compile(r"(?:var|local|module|data|output)\..+|\w+_[\w-]+\.(?!key$|value$).+")
_UNDECLARED = re.compile(r"(\S+) is not (?:declared|a value)")


class _Error(NamedTuple):
    message: str
    place: str


def new_errors(after: Evaluation, before: Evaluation | None) -> Iterator[str]:
    """Yield the errors of references, named values and conditions that only `after` has."""
    errors = dict(_errors(after))
    old = dict(_errors(before)) if errors and before else {}
    return (f"{message} ({place})" for message, place in errors.items() if message not in old)


def _errors(evaluation: Evaluation) -> Iterator[_Error]:
    seen: set[Module] = set()
    for instance in evaluation.modules():
        module = instance.module
        may_lack_code = instance.call is None and bool(evaluation.environment.problems)
        if module not in seen and module.is_complete and not may_lack_code:
            seen.add(module)
            yield from _in_references(module, evaluation.free_names)
            yield from _in_overrides(module)
            if instance.call is None:
                yield from _in_provider_references(module)
        if all(step.key is not EVERY for step in instance.address):
            yield from _in_named_values(instance)
            yield from _in_conditions(instance)


def _at(declaration: Declaration, message: str) -> _Error:
    return _Error(message, f"{declaration.file.path}:{declaration.line}")


def _named(module: Module) -> list[Declaration]:
    tables = (module.variables, module.locals, module.outputs, module.resources, module.calls)
    return [each for table in tables for each in table.values()]


def _in_references(module: Module, free_names: FreeNames) -> Iterator[_Error]:
    """Yield each reference to something that is not declared, and a cycle if there is one."""
    declared = {each.address: each for each in _named(module)}
    graph: TopologicalSorter[str] = TopologicalSorter()
    for each in (each for each in declared.values() if each.kind != "variable"):
        arguments = [argument for _, argument in each.body.all_arguments()]
        arguments += [a for name, a in each.meta.arguments.items() if name in _ORDERING]
        for address in (found for a in arguments for found in _addresses_in(a, free_names)):
            if address in declared:
                # A call is many nodes to Terraform, so it may feed what it reads.
                if each.kind != "module":
                    graph.add(each.address, address)
            elif _DECLARABLE.fullmatch(address):
                yield _at(each, f"{address} is not declared")
    try:
        graph.prepare()
    except CycleError as error:
        cycle = sorted(set(error.args[1]))
        yield _at(declared[cycle[0]], f"there is a cycle through {', '.join(cycle)}")


def _addresses_in(argument: Argument, free_names: FreeNames) -> list[str]:
    free = free_names.of(argument.expr)
    read = (address for address, _ in attributes_read(argument.expr))
    return [address for address in read if address.partition(".")[0] in free]


def _in_overrides(module: Module) -> Iterator[_Error]:
    primary = [f for f in module.files if not is_override_file(posixpath.basename(f.path))]
    if len(primary) < len(module.files):
        bases = {d.address for file in primary for d in declarations_in(file, file.document.blocks)}
        for each in (each for each in _named(module) if each.address not in bases):
            yield _at(each, f"{each.address} is overridden, but not declared")


def _in_provider_references(root: Module) -> Iterator[_Error]:
    aliases = {
        (block.name, alias.text.strip('"'))
        for block in root.of_kind("provider")
        if (alias := block.body.arguments.get("alias"))
    }
    for each in root.resources.values():
        provider = each.meta.arguments.get("provider")
        names = tuple(traversal(provider.expr)) if provider else ()
        is_passed = any("configuration_aliases" in file.code for file in root.files if names)
        if len(names) == 2 and names not in aliases and not is_passed:
            yield _at(each, f"the provider {'.'.join(names)} is not configured")


def _in_named_values(instance: ModuleInstance) -> Iterator[_Error]:
    module = instance.module
    values = [*map(instance.variable, module.variables), *map(instance.local, module.locals)]
    for name, output in module.outputs.items():
        values.append(instance.output(name))
        is_marked = not {"sensitive", "ephemeral"}.isdisjoint(output.body.arguments)
        if instance.call is None and not is_marked and is_sensitive(values[-1]):
            yield _at(output, f"{output.address} holds a sensitive value, but is not `sensitive`")
    for reason in sorted({reason for value in values for reason in reasons_in(value)}):
        if reason.cause is Cause.ERROR and (placed := _PLACED.fullmatch(reason.subject)):
            yield _Error(_without_bare_word(placed[1]), placed[2])


def _without_bare_word(message: str) -> str:
    """Return the message without a name that cannot be declared: a secret may lack its quotes."""
    found = _UNDECLARED.fullmatch(message)
    return "a name is not declared" if found and not _DECLARABLE.fullmatch(found[1]) else message


def _in_conditions(instance: ModuleInstance) -> Iterator[_Error]:
    for each in _named(instance.module):
        inner = [b for life in each.meta.blocks for b in life.body.blocks]
        for block in (*inner, *each.body.blocks) if each.kind in ("variable", "output") else inner:
            condition = block.body.arguments.get("condition")
            if condition is None or block.type not in ("validation", "precondition"):
                continue
            scopes = [instance.scope]
            if expanded := instance.block(each.address):
                scopes = [one.scope for one in expanded.instances() if one.key is not EVERY]
            if any(_is_false(instance, each, condition, scope) for scope in scopes):
                yield _at(each, f"a {block.type} of {each.address} fails")


def _is_false(
    instance: ModuleInstance, owner: Declaration, condition: Argument, scope: Scope
) -> bool:
    cell: Cell[Value] = Cell(owner, lambda: scope.attempt(condition.expr), lambda _: None)
    return unmark(instance.evaluation.cells.peek(cell)) is False
