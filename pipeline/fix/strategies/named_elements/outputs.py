"""Finds the output of a private module from which a call takes its list."""

from __future__ import annotations

from typing import NamedTuple

from pipeline.fix.safety import is_overridden, is_private
from pipeline.fix.source.expressions import block_at, may_read
from pipeline.fix.tested import is_tested
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import Expr, GetAttr, ungroup, walk
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.references import address_of


class PassedOutput(NamedTuple):
    """An `output` of `module`, which only `caller` reads, and only as `reference`."""

    module: Module
    output: Declaration
    caller: Module
    reference: str


def passed_output(usage: ModuleUsage, caller: Module, argument: Argument) -> PassedOutput | None:
    """Return the output that the argument names, if its type may change."""
    expr = ungroup(argument.expr)
    if not isinstance(expr, GetAttr) or not (call := block_at(caller, address_of(expr.target))):
        return None
    callers = usage.lineage.callers.items()
    called = [module for module, calls in callers if list(calls) == [(caller, call)]]
    if len(called) != 1 or call.count or call.for_each or _is_read_whole(caller, call):
        return None
    module, output = called[0], called[0].outputs.get(expr.name)
    if not output or output.body.arguments.keys() - {"description"} != {"value"}:
        return None
    if module.tree is not caller.tree or is_overridden(module):
        return None
    if is_tested(caller.tree, call.address) or not is_private(usage, module, output.name):
        return None
    return PassedOutput(module, output, caller, f"{call.address}.{output.name}")


def reference_of(expr: Expr) -> str | None:
    """Return the address of a named value, or `module.a.b` for a call's output."""
    if isinstance(expr, GetAttr) and (call := address_of(expr.target) or "").startswith("module."):
        return f"{call}.{expr.name}"
    return address_of(expr)


def _is_read_whole(caller: Module, call: Declaration) -> bool:
    """Return whether something reads the call other than by naming one output."""
    for declaration in (each for each in caller.declarations if each.kind != "moved"):
        for _, argument in may_read(declaration, call.name):
            nodes = list(walk(argument.expr))
            named = {id(node.target) for node in nodes if isinstance(node, GetAttr)}
            if any(address_of(n) == call.address and id(n) not in named for n in nodes):
                return True
    return False
