"""Writes a list with its elements' names. No reader's value changes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pipeline.fix.callers.samples import INDEXES_AS_KEYS
from pipeline.fix.source.expressions import Code, arguments_of, code_of, fresh_name, names_in
from pipeline.fix.source.insertions import before_argument
from pipeline.fix.source.literals import as_braces, as_map
from pipeline.fix.source.splicing import FileSplice, Splice
from pipeline.fix.strategies.for_each.counts import without_fallback
from pipeline.fix.strategies.named_elements.lists import NamedList, numbered_by
from pipeline.fix.strategies.named_elements.names import NamedLiteral
from pipeline.fix.strategies.named_elements.outputs import reference_of
from pipeline.hcl.syntax import (
    Binary,
    Call,
    Conditional,
    Expr,
    For,
    Index,
    Literal,
    Name,
    ObjectOf,
    Splat,
    TemplateFor,
    children,
    ungroup,
    walk,
)
from pipeline.terraform.configs.addresses import quote
from pipeline.terraform.configs.model import Argument, Module

_LIST = re.compile(r"\b(?:(an) )?(list|array)(?= (?:of|with|containing)\b)", re.IGNORECASE)
_NAMES_AS_KEYS = "The keys are names of your choice, which identify the instances."


def naming_splices(lists: Sequence[NamedList]) -> Iterator[FileSplice]:
    held: dict[Module, dict[str, NamedList]] = defaultdict(dict)
    for named in lists:
        for literal in named.literals:
            yield from ((literal.argument.file, each) for each in _literal(literal, named.is_map))
        for type_ in named.types:
            yield from ((type_.file, each) for each in retyping(type_.expr, named.is_map))
        for variable in named.untyped:
            first = next(iter(variable.body.arguments.values()))
            yield before_argument(first, ["type = map(string)"])
        for said in named.descriptions:
            keys = INDEXES_AS_KEYS if named.is_labelled else _NAMES_AS_KEYS * named.is_breaking
            yield from ((said.file, each) for each in described(said, is_map=True, more=keys))
        for module, holder in named.holders:
            held[module][holder.address] = named
        for passed in named.outputs:
            held[passed.caller][passed.reference] = named
    handed_on = {(each.file, each.start) for named in lists for each in named.handed_on}
    for module, own in held.items():
        for declaration in module.declarations:
            repetition = declaration.count or declaration.for_each
            guarded = _fallbacks(repetition.expr).values() if repetition else ()
            guards = {reference_of(call.args[0]): call.name for call in guarded}
            for name, argument in arguments_of(declaration):
                if name != "depends_on" and (argument.file, argument.start) not in handed_on:
                    splices = _reads(argument.expr, own, guards)
                    yield from ((argument.file, splice) for splice in splices)


def described(said: Argument, is_map: bool, more: str) -> Iterator[Splice]:
    """Yield the splices that fit a list's description to its new type, and add a sentence."""
    if is_map and (word := _LIST.search(said.text)):
        start = said.expr.start + word.start()
        article = f"{word[1][0]} " if word[1] else ""
        yield Splice(start, start + len(word[0]), article + ("Map" if word[2].istitle() else "map"))
    if more and said.text.endswith('"'):
        end, stop = said.expr.end - 1, "" if said.text.endswith('."') else "."
        yield Splice(end, end, f"{stop} {more}" if said.text != '""' else more)


def _literal(literal: NamedLiteral, is_map: bool) -> Iterator[Splice]:
    made = code_of(literal.argument)
    if isinstance(made.expr, For):
        return _with_its_keys(made.expr, made.source, literal.is_over_a_set)
    return (as_map if is_map else _as_objects)(made, literal.names)


def _with_its_keys(loop: For, source: str, is_over_a_set: bool) -> Iterator[Splice]:
    """Yield the splices that make a `for` over a map give a map with the same keys."""
    bound = loop.value_name if is_over_a_set else loop.key_name
    key = bound or fresh_name("key", {loop.value_name, *names_in([loop])})
    yield from as_braces(Code(loop, source))
    if not bound:
        at = re.compile(r"for\s+").search(source, loop.start)
        assert at
        yield Splice(at.end(), at.end(), f"{key}, ")
    yield Splice(loop.value.start, loop.value.start, f"{key} => ")


def _as_objects(literal: Code, names: Sequence[str]) -> Iterator[Splice]:
    for name, item in zip(names, children(literal.expr), strict=True):
        yield Splice(item.start, item.start, f"{{ name = {quote(name)}, value = ")
        yield Splice(item.end, item.end, " }")


def retyping(expr: Expr, is_map: bool) -> Iterator[Splice]:
    """Yield the splices that make a list's type that of a map, or of a list of names and values."""
    match expr:
        case Call("list") | Name("list") if is_map:
            yield Splice(expr.start, expr.start + len("list"), "map")
        case Call("list", (element,)):
            yield Splice(element.start, element.start, "object({ name = string, value = ")
            yield Splice(element.end, element.end, " })")


def _fallbacks(expr: Expr) -> dict[int, Call]:
    """Return each `coalesce(x, [])` and `try(x, [])`, by the `id` of its `x`."""
    calls = (node for node in walk(expr) if isinstance(node, Call))
    return {id(n.args[0]): n for n in calls if without_fallback(Code(n, "")).expr is not n}


def _reads(
    expr: Expr, lists: Mapping[str, NamedList], guards: Mapping[str | None, str]
) -> Iterator[Splice]:
    """Yield the splices that keep the value of each read of a list.

    `guards` has the function by which the block's repetition takes a null list for an empty one.
    Its reads of a map do the same, which shows that they are of the map that it counts.
    """
    nodes, fallbacks = list(walk(expr)), _fallbacks(expr)
    indexes = {id(ungroup(node.target)): node for node in nodes if isinstance(node, Index)}
    splatted = {id(node.source) for node in nodes if isinstance(node, Splat)}
    loops = {
        id(ungroup(node.collection)): node
        for node in nodes
        if isinstance(node, For) and numbered_by(node)
    }
    # A map is measured, tested for null and gone through just as the list of its values is.
    alike = {id(n.args[0]) for n in nodes if isinstance(n, Call) and n.name == "length" and n.args}
    alike |= {id(n.collection) for n in nodes if isinstance(n, For) and not n.key_name}
    alike |= {
        id(ungroup(n.left))
        for n in nodes
        if isinstance(n, Binary) and isinstance(n.right, Literal) and n.right.value is None
    }
    # Old Terraform needed `flatten` for a list that was passed in brackets.
    flattened = {
        id(n.args[0]): n for n in nodes if isinstance(n, Call) and n.name == "flatten" and n.args
    }
    # A list that is handed on as it is may be null, which `values` refuses.
    branches = (e for n in nodes if isinstance(n, Conditional) for e in (n.then, n.otherwise))
    fields = (value for n in nodes if isinstance(n, ObjectOf) for _, value in n.items)
    as_it_is = {id(ungroup(each)) for each in (expr, *branches, *fields)}
    for node in nodes:
        if named := lists.get(address := reference_of(node) or ""):
            guarded = fallbacks.get(id(node))
            if named.is_map:
                read = guarded or (named.is_breaking and flattened.get(id(node))) or node
                guard = guarded.name if guarded else id(node) in indexes and guards.get(address)
                text = f"{guard}({address}, {{}})" if guard else address
                text = text if id(read) in alike else f"values({text})"
                if read is node and id(read) in as_it_is and named.may_be_null:
                    text = f"{address} == null ? null : {text}"
                    text = text if read is ungroup(expr) else f"({text})"
                yield Splice(read.start, read.end, text)
            elif guarded:
                yield Splice(guarded.end, guarded.end, "" if id(guarded) in alike else "[*].value")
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
