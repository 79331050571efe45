"""Cycles in what a module's declarations wait for, as Terraform's graph has them.

A call is many nodes there, so it may feed what it reads: `module.a[0].id` waits for one output.
Any other reference, such as `module.a[local.key].id`, waits for all that the call holds.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Set
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from pipeline.hcl.syntax import Expr, GetAttr, Index, Literal, children
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.references import FreeNames, address_of, references, traversal

_ORDERING = ("count", "for_each", "depends_on", "lifecycle.enabled")
_NAMING = ("provider", "providers", "source", "version", "lifecycle.ignore_changes")
_MAX_DEPTH = 20


class _Node(NamedTuple):
    """A declaration, or one output of a call."""

    address: str
    output: str | None = None


_Graph = dict[_Node, set[_Node]]
_Inputs = Callable[[Declaration, str], Set[str]]


def named(module: Module) -> list[Declaration]:
    """Return the declarations that have an address."""
    tables = (module.variables, module.locals, module.outputs, module.resources, module.calls)
    return [each for table in tables for each in table.values()]


def evaluated_meta(declaration: Declaration) -> Iterator[tuple[str, Argument]]:
    """Yield the meta-arguments that refer to values, in provisioners and conditions too."""
    return (each for each in declaration.meta.all_arguments() if each[0] not in _NAMING)


class Dependencies:
    """The dependencies within the modules of one loader."""

    def __init__(self, loader: Loader, free_names: FreeNames | None = None) -> None:
        self._loader, self._free_names = loader, free_names or FreeNames()
        self._inputs: dict[Module, Mapping[str, Set[str]]] = {}

    def cycle_in(self, module: Module) -> list[str]:
        """Return the addresses on one cycle, or none."""
        # Called modules are read only if there would be a cycle were each output to need all.
        if not _cycle(self._graph(module, lambda call, _: call.body.arguments.keys())):
            return []
        return _cycle(self._exact_graph(module, 0))

    def _exact_graph(self, module: Module, depth: int) -> _Graph:
        def inputs(call: Declaration, output: str) -> Set[str]:
            child = self._loader.child(module, call)
            if isinstance(child, str) or depth > _MAX_DEPTH:
                return frozenset()
            if child not in self._inputs:
                self._inputs[child] = {}  # It may call itself.
                graph = self._exact_graph(child, depth + 1)
                self._inputs[child] = {n: _variables(graph, f"output.{n}") for n in child.outputs}
            return self._inputs[child].get(output, frozenset())

        return self._graph(module, inputs)

    def _graph(self, module: Module, inputs: _Inputs) -> _Graph:
        graph: _Graph = {}
        for each in (each for each in named(module) if each.kind != "variable"):
            node = _Node(each.address)
            meta = {found for _, a in evaluated_meta(each) for found in self._read_by(a)}
            body = {found for _, a in each.body.all_arguments() for found in self._read_by(a)}
            graph[node] = body | (meta - {node})
        calls = {call.address: call for call in module.calls.values()}
        for node in sorted({n for read in graph.values() for n in read if n.output}):
            if (call := calls.get(node.address)) and node.output:
                needed = inputs(call, node.output)
                arguments = [a for name, a in call.body.arguments.items() if name in needed]
                arguments += [a for name, a in call.meta.all_arguments() if name in _ORDERING]
                graph[node] = {found for each in arguments for found in self._read_by(each)}
        return graph

    def _read_by(self, argument: Argument) -> Iterator[_Node]:
        free = self._free_names.of(argument.expr)
        pending = [argument.expr] if free else []
        while pending:
            expr = pending.pop()
            if (node := _node_of(expr)) is None:
                pending += children(expr)
            elif traversal(next(references(expr)))[0] in free:
                yield node


def _node_of(expr: Expr) -> _Node | None:
    if isinstance(expr, GetAttr):
        call = expr.target
        if isinstance(call, Index) and isinstance(call.key, Literal):
            call = call.target
        if (address := address_of(call)) and address.startswith("module."):
            return _Node(address, expr.name)
    return _Node(address) if (address := address_of(expr)) else None


def _variables(graph: _Graph, address: str) -> set[str]:
    """Return the names of the variables that a declaration waits for."""
    reached, pending = set(), [_Node(address)]
    while pending:
        if (node := pending.pop()) not in reached:
            reached.add(node)
            pending += graph.get(node, ())
    return {n.address.removeprefix("var.") for n in reached if n.address.startswith("var.")}


def _cycle(graph: _Graph) -> list[str]:
    try:
        TopologicalSorter({node: sorted(read, key=str) for node, read in graph.items()}).prepare()
    except CycleError as error:
        return sorted({node.address for node in error.args[1]})
    return []
