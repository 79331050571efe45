"""Writes a list with its elements' names. No reader's value changes, and no line moves."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pipeline.fix.callers.samples import INDEXES_AS_KEYS
from pipeline.fix.source.expressions import Code, arguments_of, code_of, fresh_name, names_in
from pipeline.fix.source.literals import as_braces, as_map
from pipeline.fix.source.splicing import FileSplice, Splice
from pipeline.fix.strategies.named_elements.names import NamedList, NamedLiteral, numbered_by
from pipeline.fix.strategies.named_elements.outputs import reference_of
from pipeline.hcl.syntax import (
    Call,
    Expr,
    For,
    Index,
    Name,
    Splat,
    TemplateFor,
    children,
    ungroup,
    walk,
)
from pipeline.terraform.configs.addresses import quote
from pipeline.terraform.configs.model import Module

_LIST = re.compile(r"\b[Ll]ist(?= of\b)")


def naming_splices(lists: Sequence[NamedList]) -> Iterator[FileSplice]:
    held: dict[Module, dict[str, NamedList]] = defaultdict(dict)
    for named in lists:
        for literal in named.literals:
            yield from ((literal.argument.file, each) for each in _literal(literal, named.is_map))
        if named.type:
            yield from ((named.type.file, each) for each in _type(named.type.expr, named.is_map))
        if (said := named.description) and (word := _LIST.search(said.text)):
            start, text = said.expr.start + word.start(), "Map" if word[0] == "List" else "map"
            yield said.file, Splice(start, start + len(word[0]), text)
        if named.is_labelled and said:
            end, stop = said.expr.end - 1, "" if said.text.endswith('."') else "."
            yield said.file, Splice(end, end, f"{stop} {INDEXES_AS_KEYS}")
        for module, holder in named.holders:
            held[module][holder.address] = named
        for passed in named.outputs:
            held[passed.caller][passed.reference] = named
    handed_on = {(each.file, each.start) for named in lists for each in named.handed_on}
    for module, own in held.items():
        for declaration in module.declarations:
            for name, argument in arguments_of(declaration):
                if name != "depends_on" and (argument.file, argument.start) not in handed_on:
                    yield from ((argument.file, splice) for splice in _reads(argument.expr, own))


def _literal(literal: NamedLiteral, is_map: bool) -> Iterator[Splice]:
    made = code_of(literal.argument)
    if isinstance(made.expr, For):
        return _with_its_keys(made.expr, made.source)
    return (as_map if is_map else _as_objects)(made, literal.names)


def _with_its_keys(loop: For, source: str) -> Iterator[Splice]:
    """Yield the splices that make a `for` over a map give a map with the same keys."""
    key = loop.key_name or fresh_name("key", {loop.value_name, *names_in([loop])})
    yield from as_braces(Code(loop, source))
    if not loop.key_name:
        at = re.compile(r"for\s+").search(source, loop.start)
        assert at
        yield Splice(at.end(), at.end(), f"{key}, ")
    yield Splice(loop.value.start, loop.value.start, f"{key} => ")


def _as_objects(literal: Code, names: Sequence[str]) -> Iterator[Splice]:
    for name, item in zip(names, children(literal.expr), strict=True):
        yield Splice(item.start, item.start, f"{{ name = {quote(name)}, value = ")
        yield Splice(item.end, item.end, " }")


def _type(expr: Expr, is_map: bool) -> Iterator[Splice]:
    match expr:
        case Call("list") if is_map:
            yield Splice(expr.start, expr.start + len("list"), "map")
        case Call("list", (element,)):
            yield Splice(element.start, element.start, "object({ name = string, value = ")
            yield Splice(element.end, element.end, " })")


def _reads(expr: Expr, lists: Mapping[str, NamedList]) -> Iterator[Splice]:
    nodes = list(walk(expr))
    indexes = {id(ungroup(node.target)): node for node in nodes if isinstance(node, Index)}
    splatted = {id(node.source) for node in nodes if isinstance(node, Splat)}
    loops = {
        id(ungroup(node.collection)): node
        for node in nodes
        if isinstance(node, For) and numbered_by(node)
    }
    # A map is measured, and gone through without an index, just as the list of its values is.
    alike = {id(n.args[0]) for n in nodes if isinstance(n, Call) and n.name == "length" and n.args}
    alike |= {id(n.collection) for n in nodes if isinstance(n, For) and not n.key_name}
    for node in nodes:
        if named := lists.get(address := reference_of(node) or ""):
            if named.is_map:
                if id(node) not in alike:
                    yield Splice(node.start, node.end, f"values({address})")
            elif index := indexes.get(id(node)):
                yield Splice(index.end, index.end, ".value")
            elif loop := loops.get(id(node)):
                for part in children(loop)[1:]:
                    yield from _unwrapped(part, loop.value_name)
            else:
                values = f"{address}[*].value"
                yield Splice(
                    node.start, node.end, f"({values})" if id(node) in splatted else values
                )


def _unwrapped(expr: Expr, element: str) -> Iterator[Splice]:
    """Yield `.value` for each use of a loop's element, unless an inner loop has the name."""
    if isinstance(expr, Name) and expr.name == element:
        yield Splice(expr.end, expr.end, ".value")
    elif isinstance(expr, For | TemplateFor) and element in (expr.key_name, expr.value_name):
        yield from _unwrapped(expr.collection, element)
    else:
        for child in children(expr):
            yield from _unwrapped(child, element)
