"""Where a repetition treats some elements differently because of where they stand in the list."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from pipeline.analysis.identity.counts import WrittenExpression, bare
from pipeline.hcl.syntax import Binary, Call, Expr, For, Literal, Name, walk
from pipeline.terraform.configs.local_values import through_locals
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import address_of
from pipeline.terraform.configs.selections import selections_in

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


def singling_out(module: Module, declaration: Declaration) -> WrittenExpression | None:
    """Return the first expression like `i > 0`, `count.index == 0` or `slice(names, 1, n)`."""
    return next(_all(module, declaration), None)


def _all(module: Module, declaration: Declaration) -> Iterator[WrittenExpression]:
    for written in _deciding(module, declaration):
        for node in walk(written.expr):
            match node:
                case Call("slice", (_, start, _)) if _fixed(start):
                    yield written.inner(node)
                case For(key_name=str(index), condition=test) if test:
                    yield from map(written.inner, _tests(test, _is_name(index)))
    own = "count.index" if declaration.count else "each.key"
    for _, argument in declaration.body.all_arguments():
        tests = _tests(argument.expr, lambda expr: address_of(expr) == own)
        yield from (WrittenExpression(each, argument.file) for each in tests)
    counted = (each.expr for each in _deciding(module, declaration))
    if any(_is_short_of_length(node) for expr in counted for node in walk(expr)):
        for selection in selections_in(declaration):
            match bare(selection.key):
                case Binary("+", left, right) if address_of(left) == own and _fixed(right):
                    yield WrittenExpression(selection.key, declaration.file)


def _deciding(module: Module, declaration: Declaration) -> Iterator[WrittenExpression]:
    """Yield the `count` or `for_each`, and the local values that it is made from."""
    if argument := declaration.count or declaration.for_each:
        values = filter(None, through_locals(module, [argument.expr]).values())
        yield from (WrittenExpression(each.expr, each.file) for each in (argument, *values))


def _tests(expr: Expr, is_index: Callable[[Expr], bool]) -> Iterator[Expr]:
    """Yield the comparisons of the index with a fixed position, counted from either end."""
    for node in walk(expr):
        if isinstance(node, Binary) and node.operator in _COMPARISONS:
            sides = bare(node.left), bare(node.right)
            is_fixed = any(_fixed(each) is not None or _is_short_of_length(each) for each in sides)
            if is_fixed and any(map(is_index, sides)):
                yield node


def _is_name(name: str) -> Callable[[Expr], bool]:
    return lambda expr: isinstance(expr, Name) and expr.name == name


def _is_short_of_length(expr: Expr) -> bool:
    match expr:
        case Binary("-", Call("length"), right):
            return bool(_fixed(right))
    return False


def _fixed(expr: Expr) -> int | None:
    text = str(found.value) if isinstance(found := bare(expr), Literal) else ""
    return int(text) if text.isdecimal() and len(text) < 4 else None
