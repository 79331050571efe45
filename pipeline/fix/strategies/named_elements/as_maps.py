"""Turns a list of names and values that a fix has made into a map, once nothing needs its order.

Until its blocks have their keys, such a list must keep today's order, which a map would lose.
"""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.fix.proposals import Rewrite
from pipeline.fix.source.expressions import Code, Reshaped, arguments_of, code_of, may_read
from pipeline.fix.source.literals import as_map
from pipeline.fix.source.splicing import FileSplice, Splice
from pipeline.fix.strategies.for_each.counts import without_fallback
from pipeline.fix.strategies.named_elements.lists import ListRoute
from pipeline.fix.usage import ModuleUsage
from pipeline.fix.written_lists import holder_named
from pipeline.hcl.syntax import (
    Call,
    Conditional,
    Expr,
    For,
    GetAttr,
    Literal,
    Name,
    ObjectOf,
    TupleOf,
    children,
    ungroup,
    walk,
)
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.references import address_of


def propose(original: ModuleUsage, usage: ModuleUsage) -> Iterator[Rewrite]:
    """Yield a rewrite of the fixed source, which `usage` has, for each such list."""
    taken: set[Declaration] = set()
    for module in usage.group.modules:
        for holder in _keyed_by_name(original.loader.module(module.folder), module):
            route = ListRoute(usage)
            if holder in taken or not route.add_holder(module, holder) or route.outputs:
                continue
            taken.update(each for _, each in route.holders)
            if rewrite := _rewrite(original, route):
                yield rewrite


def _keyed_by_name(old: Module, module: Module) -> list[Declaration]:
    """Return the lists by whose names a block is keyed that was not before."""
    before = {b.address: b.for_each for b in (*old.resources.values(), *old.calls.values())}
    loops = (
        _by_name(block.for_each.expr)
        for block in (*module.resources.values(), *module.calls.values())
        if block.for_each and block.for_each.text != getattr(before.get(block.address), "text", "")
    )
    holders = (holder_named(module, _listed(loop)) for loop in loops if loop)
    return list(dict.fromkeys(filter(None, holders)))


def _by_name(for_each: Expr) -> For | None:
    """Return the `{ for item in list : item.name => item }` of a `for_each`."""
    match ungroup(for_each):
        case Conditional(_, kept, ObjectOf(())):
            return _by_name(kept)
        case For(None, item, _, GetAttr(Name(owner), "name"), Name(value), None) as loop:
            return loop if item == owner == value else None
    return None


def _listed(loop: For) -> Expr:
    return without_fallback(Code(loop.collection, "")).expr


def _rewrite(original: ModuleUsage, route: ListRoute) -> Rewrite | None:
    splices: list[FileSplice] = []
    for owner, argument in route.written:
        old = original.loader.module(owner.folder).files
        is_the_authors = any(argument.text in file.document.text for file in old)
        own = _literal(code_of(argument))
        if own is None or (is_the_authors and children(argument.expr)):
            return None
        splices += [(argument.file, each) for each in own]
    splices += [(type_.file, each) for type_ in route.types for each in _type(type_.expr)]
    for module, holder in route.holders:
        for block in (each for each in module.declarations if each is not holder):
            for _, argument in may_read(block, holder.name):
                if (read := _reader(block, argument, holder, route)) is None:
                    return None
                splices += read
    return Rewrite([], splices, route.modules, reshaped=Reshaped.of(route.arguments))


def _literal(literal: Code) -> list[Splice] | None:
    names, splices = [], []
    for item in literal.expr.items if isinstance(literal.expr, TupleOf) else (literal.expr,):
        match item:
            case ObjectOf(((Literal("name"), Literal(str(name))), (Literal("value"), value))):
                names.append(name)
                splices += [Splice(item.start, value.start, ""), Splice(value.end, item.end, "")]
            case _:
                return None
    return [*splices, *as_map(literal, names)]


def _type(expr: Expr) -> Iterator[Splice]:
    match expr:
        case Call("list", (Call("object", (ObjectOf((_, (_, value))),)),)):
            yield Splice(expr.start, value.start, "map(")
            yield Splice(value.end, expr.end, ")")


def _reader(
    block: Declaration, argument: Argument, holder: Declaration, route: ListRoute
) -> list[FileSplice] | None:
    """Return the splices for an argument's reads of the list, or None if it may need the order."""
    nodes = list(walk(argument.expr))
    alike = {id(n.args[0]) for n in nodes if isinstance(n, Call) and n.name == "length" and n.args}
    reads = [n for n in nodes if address_of(n) == holder.address and id(n) not in alike]
    if not reads or argument in route.handed_on:
        return []
    loop = _by_name(argument.expr) if argument is block.for_each else None
    if not loop or [id(each) for each in reads] != [id(_listed(loop))]:
        return None
    mapping = code_of(argument).part(loop.collection).text.replace("[]", "{}")
    splices = [(argument.file, Splice(loop.start, loop.end, mapping))]
    for _, own in arguments_of(block):
        values = [node for node in walk(own.expr) if address_of(node) == "each.value"]
        unwrapped = [
            node
            for node in walk(own.expr)
            if isinstance(node, GetAttr) and node.name == "value" and node.target in values
        ]
        if len(unwrapped) < len(values):
            return None
        splices += [(own.file, Splice(node.target.end, node.end, "")) for node in unwrapped]
    return splices
