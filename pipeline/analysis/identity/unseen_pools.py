"""Which resources and unfollowed modules return a pool or one thing, going by their inputs."""

from __future__ import annotations

import re

from pipeline.analysis.identity.counts import bare, count_parts
from pipeline.hcl.syntax import Binary, Expr, For, GetAttr, Literal, Splat, TupleOf
from pipeline.terraform.configs.references import traversal
from pipeline.terraform.lineage.marks import FromElement, Length, Origin
from pipeline.terraform.lineage.repetitions import Repetition
from pipeline.terraform.lineage.shapes import ANYTHING, COLLECTIONS, Shape

_MACHINES = r"(instance|vm|node|server|host|machine|worker|master|replica)s?"
_SIZE = re.compile(
    rf"(^|_){_MACHINES}_(count|num|number)$|^(nb|num|number|count)_(of_)?{_MACHINES}$"
)
_HOW_MANY = re.compile(r"^size$|(^|_)(count|num|number|quantity)(_|$)")
_ONE_FOR_EACH = re.compile(r"(names|(^|_)(ips|addresses|hosts))$")
_SHARED = re.compile(r"group|role|dns|tag|allow|key|user")
_SINGLE_OUTPUTS = {"single_nat_gateway": re.compile(r"\.(nat(gw)?_\w+|private_route_table_ids)$")}


def is_single(output: Origin) -> bool:
    """Return whether its call sets a switch that leaves this list with one element."""
    call, argument = output.declaration, output.unseen_input
    if call is None or argument is None:
        return False
    return any(
        name in call.body.arguments and outputs.search(output.name) and argument(name).low == 1
        for name, outputs in _SINGLE_OUTPUTS.items()
    )


def is_from_numbered_pool(output: Origin) -> bool:
    """Return whether its call makes a plain number of machines, and no list names them.

    The lists that such a module returns have an element for each number, so no edit reorders them.
    """
    call, argument = output.declaration, output.unseen_input
    if call is None or argument is None:
        return False
    names = call.body.arguments
    sizes = [argument(name) for name in names if _SIZE.search(name)]
    if len(sizes) != 1 or sizes[0].kind in COLLECTIONS:
        return False
    is_measured = any(type(mark) in (Length, FromElement) for mark in sizes[0].marks)
    return not is_measured and not any(
        _ONE_FOR_EACH.search(name) and not _SHARED.search(name) for name in names
    )


def is_sized_like(output: Origin, counted: Repetition) -> bool:
    """Return whether what makes the list is given the number that counts this block, and no list.

    That is a call, or one resource.
    """
    call, argument = output.declaration, output.unseen_input
    if call is None or argument is None:
        return output.kind == "outside" and _is_resource_sized_like(output, counted)
    if call not in counted.module.declarations:
        return False
    given = call.body.arguments
    return _counts_by_any(counted, [each.expr for each in given.values()]) and not any(
        _may_be_list(name, argument(name)) for name in given if not _SHARED.search(name)
    )


def _is_resource_sized_like(attribute: Origin, counted: Repetition) -> bool:
    block = counted.module.resources.get(".".join(attribute.name.split(".")[:2]))
    if block is None or block.file.path != attribute.path or block.count or block.for_each:
        return False
    given = {name: each.expr for name, each in block.body.arguments.items()}
    has_list = any(each.for_each for each in block.body.blocks) or any(
        isinstance(bare(expr), TupleOf | For | Splat) or _may_be_list(name, ANYTHING)
        for name, expr in given.items()
        if not _SHARED.search(name)
    )
    sizes = [expr for name, expr in given.items() if _HOW_MANY.search(name)]
    return not has_list and _counts_by_any(counted, sizes)


def _counts_by_any(counted: Repetition, numbers: list[Expr]) -> bool:
    """Return whether the count is one of these named numbers, give or take a constant."""
    parts = count_parts(counted.module, counted.declaration)
    written = [counted.argument.expr, *([parts.size.expr] if parts else [])]
    return bool(set(map(_number_in, written)).intersection(map(_number_in, numbers)) - {()})


def _number_in(expr: Expr) -> tuple[str, ...]:
    match expr := bare(expr):
        case Binary("+" | "-", number, Literal()):
            return _number_in(number)
    return tuple(traversal(expr)) if isinstance(expr, GetAttr) else ()


def _may_be_list(name: str, given: Shape) -> bool:
    return given.kind in COLLECTIONS or (given.kind == "any" and name.endswith(("s", "list")))
