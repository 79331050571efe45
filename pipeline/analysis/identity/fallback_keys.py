"""Keys that hold a position only for elements without a name of their own."""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.analysis.identity.counts import bare
from pipeline.hcl.syntax import (
    Call,
    Conditional,
    Expr,
    For,
    GetAttr,
    Index,
    Literal,
    Name,
    children,
    walk,
)
from pipeline.terraform.lineage.marks import Iteration
from pipeline.terraform.lineage.repetitions import Repetition

_FIRST_THAT_WORKS = ("coalesce", "try")


def preferred_field(repetition: Repetition) -> str | None:
    """Return the field that keys hold in place of a position, as in `try(user.name, i)`."""
    loops = {each.loop for each in repetition.dependences if each.role == "key"}
    fields = {field for loop in loops for field in _fields_of(loop)}
    return fields.pop() if len(fields) == 1 else None


def _fields_of(loop: Iteration | None) -> list[str | None]:
    """Return, for each use of the loop's index in a key, the field that it stands in for."""
    found = [field for each in _written(loop) for field in _uses(each.key or each.value, each)]
    return found or [None]


def _written(loop: Iteration | None) -> Iterator[For]:
    if loop is None or loop.module is None:
        return
    for block in loop.module.declarations:
        for _, argument in (*block.body.all_arguments(), *block.meta.all_arguments()):
            file = argument.file
            for node in walk(argument.expr) if loop.place.startswith(f"{file.path}:") else ():
                if isinstance(node, For) and loop.place.endswith(
                    f":{file.line(node.collection.start)}"
                ):
                    yield node


def _uses(node: Expr, loop: For, field: str | None = None) -> Iterator[str | None]:
    match node:
        case Name(name) if name == loop.key_name:
            yield field
        case Call(name, args) if name in _FIRST_THAT_WORKS:
            for each in args:
                yield from _uses(each, loop, field)
                field = field or _field(each, loop)
        case Call("lookup", (_, _, default)) if own := _field(node, loop):
            yield from _uses(default, loop, own)
        case Conditional(test, then, otherwise):
            yield from _uses(test, loop, field)
            for branch, other in ((then, otherwise), (otherwise, then)):
                own = _field(other, loop)
                is_tested = any(_field(part, loop) == own for part in walk(test))
                yield from _uses(branch, loop, field or (own if is_tested else None))
        case _:
            for each in children(node):
                yield from _uses(each, loop, field)


def _field(expr: Expr, loop: For) -> str | None:
    """Return the field of the loop's element that the expression is, where that is set."""
    match bare(expr):
        case (
            GetAttr(Name(element), name)
            | Index(Name(element), Literal(value=str(name)))
            | Call("lookup", (Name(element), Literal(value=str(name)), *_))
        ) if element == loop.value_name:
            return name
        case Call("try" | "tostring", (first, *_)):
            return _field(first, loop)
    return None
