"""Names the elements of a local list of references, whose values are unknown before an apply.

`[aws_subnet.a.id, aws_subnet.b.id]` becomes `{ a = aws_subnet.a.id, b = aws_subnet.b.id }`, and
each reader takes its `values`. Those come in the order of the keys, so names that are in another
order go into a list of objects instead. No reader's value changes, and no line moves.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pipeline.fix.code import address_of, arguments_of, code_of, definitions, local_at
from pipeline.fix.loops import Loop
from pipeline.fix.splicing import Splice
from pipeline.hcl.syntax import Expr, GetAttr, Index, Literal, Name, Splat, TupleOf, ungroup, walk
from pipeline.terraform.evaluation.addresses import quote
from pipeline.terraform.model import Declaration, Module, SourceFile

_BARE_KEY = re.compile(r"(?!(for|null|true|false)$)[A-Za-z_][\w-]*", re.ASCII)
_LAST_COMMA = re.compile(r"[ \t]*,(?=[ \t]*(\r?\n|#|//|\]))")


class NamedList(NamedTuple):
    module: Module
    local: Declaration
    names: tuple[str, ...]

    @property
    def is_map(self) -> bool:
        return list(self.names) == sorted(self.names)


def named_list(module: Module, loop: Loop) -> NamedList | None:
    """The list that the loop runs over, if its references can name its elements."""
    *way, made = definitions(module, loop.items)
    local = local_at(module, address_of(way[-1].expr)) if way else None
    is_overridden = any("override." in file.path for file in module.files)
    if local is None or is_overridden or not isinstance(made.expr, TupleOf):
        return None
    references = [_steps(ungroup(item)) for item in made.expr.items]
    if not all(steps and len(steps) > 1 for steps in references):
        return None
    for names in zip(*(_names(steps) for steps in references if steps), strict=True):
        if len(set(names)) == len(names):
            return NamedList(module, local, names)
    return None


def _steps(expr: Expr) -> list[str] | None:
    """A number among them is a position, and no better a name than the one we have."""
    match expr:
        case Name(name):
            return [name]
        case GetAttr(target, name) | Index(target, Literal(str(name))):
            before = _steps(target)
            return [*before, name] if before and name.isprintable() and not name.isdigit() else None
    return None


def _names(steps: list[str]) -> Iterator[str]:
    """The block's name, then with its instance key, then with the attribute, then with the type."""
    steps = steps[1:] if steps[0] == "data" and len(steps) > 2 else steps
    for part in (steps[1:2], steps[1:-1] or steps[1:], steps[1:], steps):
        yield "_".join(part)


def naming_splices(lists: Sequence[NamedList]) -> Iterator[tuple[SourceFile, Splice]]:
    for each in lists:
        yield from ((each.local.file, splice) for splice in _definition(each))
    for module in dict.fromkeys(each.module for each in lists):
        own = {each.local.address: each for each in lists if each.module is module}
        for declaration in module.declarations:
            for name, argument in arguments_of(declaration):
                if name != "depends_on":
                    yield from ((argument.file, splice) for splice in _reads(argument.expr, own))


def _definition(named: NamedList) -> Iterator[Splice]:
    made, text = code_of(named.local.body.arguments["value"])
    assert isinstance(made, TupleOf)
    for name, item in zip(named.names, made.items, strict=True):
        if named.is_map:
            key = name if _BARE_KEY.fullmatch(name) else quote(name)
            yield Splice(item.start, item.start, f"{key} = ")
            if comma := _LAST_COMMA.match(text, item.end):
                yield Splice(*comma.span(), "")
        else:
            yield Splice(item.start, item.start, f"{{ name = {quote(name)}, value = ")
            yield Splice(item.end, item.end, " }")
    if named.is_map:
        yield Splice(made.start, made.start + 1, "{" if text[made.start + 1].isspace() else "{ ")
        yield Splice(made.end - 1, made.end, "}" if text[made.end - 2].isspace() else " }")


def _reads(expr: Expr, lists: Mapping[str, NamedList]) -> Iterator[Splice]:
    nodes = list(walk(expr))
    indexes = {id(ungroup(node.target)): node for node in nodes if isinstance(node, Index)}
    splatted = {id(node.source) for node in nodes if isinstance(node, Splat)}
    for node in nodes:
        if named := lists.get(address := address_of(node) or ""):
            if named.is_map:
                yield Splice(node.start, node.end, f"values({address})")
            elif index := indexes.get(id(node)):
                yield Splice(index.end, index.end, ".value")
            else:
                values = f"{address}[*].value"
                yield Splice(
                    node.start, node.end, f"({values})" if id(node) in splatted else values
                )
