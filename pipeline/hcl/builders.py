"""What each rule of the grammar builds from the values of its symbols, punctuation included.

A rule with one symbol and no builder passes its value on.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from pipeline.hcl.lexer import KEYWORD_VALUES, new
from pipeline.hcl.limits import MAX_DEPTH, MAX_NESTING
from pipeline.hcl.refusals import SyntaxFault
from pipeline.hcl.syntax import (
    Attribute,
    Binary,
    Block,
    Call,
    Conditional,
    Expr,
    For,
    GetAttr,
    Group,
    Index,
    Literal,
    Name,
    ObjectOf,
    Splat,
    SplatItem,
    TupleOf,
    Unary,
    children,
)
from pipeline.hcl.templates import Tag, assemble

Values: TypeAlias = list[Any]
Builder: TypeAlias = Callable[[Values], Any]

_KEYWORD_NAMES = {value: name for name, value in KEYWORD_VALUES.items()}
_TOO_DEEP = f"an expression is deeper than the limit of {MAX_DEPTH} levels"
# No rule leaves ten values on the parser's stack while its last operand is read.
_MAX_STACK = 10 * (MAX_DEPTH + MAX_NESTING)


class BodyItems(NamedTuple):
    attributes: tuple[Attribute, ...]
    blocks: tuple[Block, ...]


class _IndexStep(NamedTuple):
    key: Expr
    end: int


class _SplatStep(NamedTuple):
    each: Expr
    end: int


_TRAVERSALS: dict[type, type[Expr]] = {tuple: GetAttr, _IndexStep: Index, _SplatStep: Splat}
_EMPTY_BODY = BodyItems((), ())


def check_depth(expr: Expr) -> None:
    """Refuse an expression that is too deep.

    Every level takes a character, so only nodes longer than the room left are looked into.
    """
    level = [expr]
    for room in range(MAX_DEPTH, 0, -1):
        level = [
            child for node in level if node.end - node.start > room for child in children(node)
        ]
        if not level:
            return
    raise SyntaxFault(_TOO_DEEP, expr.start)


def check_unfinished(stack: Values, offset: int) -> None:
    """Refuse an endless chain of operators or steps without waiting for its end."""
    if len(stack) > _MAX_STACK:
        raise SyntaxFault(_TOO_DEEP, offset)
    for node in stack:
        for _ in range(MAX_DEPTH):
            if type(node) not in (Binary, GetAttr, Index, Splat):
                break
            node = children(node)[0]
        else:
            raise SyntaxFault(_TOO_DEEP, node.start)


def _name(node: Any) -> str:
    """Return a token as a name.

    The lexer takes `true`, `false` and `null` for values, but they are also good names.
    """
    written = node[0]
    if type(written) is str:
        return written
    if type(node) is Literal:
        return _KEYWORD_NAMES[written]
    raise SyntaxFault("a name or label cannot hold ${...} or %{...}", node.start)


def _attribute(values: Values) -> Attribute:
    name, _, expr = values
    end = expr[-1]
    if end - expr[-2] > MAX_DEPTH:
        check_depth(expr)
    return new(Attribute, (_name(name), expr, name[-2], end))


def _legacy_body(values: Values) -> BodyItems:
    attributes = tuple([item for item in values if type(item) is Attribute])
    return new(BodyItems, (attributes, tuple([item for item in values if type(item) is Block])))


def _body(values: Values) -> BodyItems:
    body = _legacy_body(values)
    seen = set()
    for attribute in body.attributes:
        if attribute.name in seen:
            raise SyntaxFault(f'the attribute "{attribute.name}" is set twice', attribute.start)
        seen.add(attribute.name)
    return body


def _block(values: Values) -> Block:
    names = []
    for value in values:
        if type(value) is tuple:
            break
        names.append(_name(value))
    body = values[-2]
    if type(body) is not BodyItems:
        body = BodyItems((body,), ()) if type(body) is Attribute else _EMPTY_BODY
    return new(Block, (names[0], tuple(names[1:]), *body, values[0][-2], values[-1][-1]))


def _group(values: Values) -> Group:
    return Group(values[1], values[0][-2], values[2][-1])


def _conditional(values: Values) -> Conditional:
    condition, _, then, _, otherwise = values
    return new(Conditional, (condition, then, otherwise, condition[-2], otherwise[-1]))


def _binary(values: Values) -> Binary:
    left, (operator, right) = values
    return new(Binary, (operator[0], left, right, left[-2], right[-1]))


def _unary(values: Values) -> Unary:
    operator, operand = values
    return Unary(operator[0], operand, operator[-2], operand[-1])


def _tuple(values: Values) -> TupleOf:
    return new(TupleOf, (tuple(values[1:-1:2]), values[0][-2], values[-1][-1]))


def _object(values: Values) -> ObjectOf:
    items = tuple([value for value in values if len(value) == 2])
    return new(ObjectOf, (items, values[0][-2], values[-1][-1]))


def _object_item(values: Values) -> tuple[Expr, Expr]:
    key = values[0]
    if type(key) is Name:
        key = new(Literal, key)
    elif type(key) is Literal and (key.value is None or type(key.value) is bool):
        key = Literal(_name(key), key.start, key.end)
    return key, values[-1]


def _call(values: Values) -> Call:
    has_arguments = type(values[-2]) is list
    arguments = values[-2] if has_arguments else []
    name = "::".join(map(_name, values[: -3 if has_arguments else -2 : 2]))
    expand = has_arguments and type(arguments[-1]) is tuple and arguments[-1][0] == "..."
    return new(Call, (name, tuple(arguments[::2]), expand, values[0][-2], values[-1][-1]))


def _traverse(values: Values) -> Expr:
    """Return a target with one step applied. An attribute step is a plain `(name, start, end)`."""
    target, step = values
    return new(_TRAVERSALS[type(step)], (target, step[0], target[-2], step[-1]))


def _splat(marker: Values, steps: Values) -> _SplatStep:
    each: Expr = SplatItem(marker[0][-2], marker[-1][-1])
    for step in steps:
        each = _traverse([each, step])
    return _SplatStep(each, each.end)


def _loop(values: Values) -> tuple[str | None, str, Expr]:
    """Return the head of a `for`, from its keyword, names, `in`, collection and one more token."""
    return _name(values[1]) if len(values) == 7 else None, _name(values[-4]), values[-2]


def _for_tuple(values: Values) -> For:
    opening, (key_name, value_name, collection), value, *condition, closing = values
    test = condition[0] if condition else None
    return For(key_name, value_name, collection, None, value, test, False, opening[-2], closing[-1])


def _for_object(values: Values) -> For:
    opening, (key_name, value_name, collection), key, _, value, *rest, closing = values
    grouped = bool(rest) and type(rest[0]) is tuple
    test = rest[-1] if len(rest) > grouped else None
    return For(
        key_name, value_name, collection, key, value, test, grouped, opening[-2], closing[-1]
    )


def _string(values: Values) -> Expr:
    return assemble(values[0][0], values[1:-1], values[0][-2], values[-1][-1])


def _tag(keyword: str, operands: tuple[Any, ...], values: Values) -> Tag:
    (opening, start, _), (closing, _, end) = values[0], values[-1]
    return new(Tag, (keyword, operands, opening[-1] == "~", closing[0] == "~", start, end))


def _bare_directive(values: Values) -> Tag:
    return _tag(values[1].name, (), values)


# For rules with one symbol as well.
_COLLECTORS: dict[str, Builder] = {"body": _body, "arguments": list}

_BUILDERS: dict[str, Builder] = {
    "start": lambda _: _EMPTY_BODY,
    "attribute": _attribute,
    "block": _block,
    "expr_term": _group,
    "conditional": _conditional,
    "binary_op": _binary,
    "binary_term": tuple,
    "unary_op": _unary,
    "tuple": _tuple,
    "object": _object,
    "object_elem": _object_item,
    "function_call": _call,
    "get_attr": lambda values: (_name(values[1]), values[0][-2], values[1][-1]),
    "braces_index": lambda values: _IndexStep(values[1], values[2][-1]),
    "short_index": lambda values: _IndexStep(values[1], values[1][-1]),
    "attr_splat": lambda values: _splat(values[:2], values[2:]),
    "full_splat": lambda values: _splat(values[:3], values[3:]),
    "get_attr_expr_term": _traverse,
    "index_expr_term": _traverse,
    "attr_splat_expr_term": _traverse,
    "full_splat_expr_term": _traverse,
    "for_intro": _loop,
    "for_cond": lambda values: values[1],
    "for_tuple_expr": _for_tuple,
    "for_object_expr": _for_object,
    "string": _string,
    "interpolation": lambda values: _tag("", (values[1],), values),
    "template_if_start": lambda values: _tag("if", (values[2],), values),
    "template_for_start": lambda values: _tag("for", _loop(values[1:]), values),
    "template_else": _bare_directive,
    "template_endif": _bare_directive,
    "template_endfor": _bare_directive,
}


def builder_for(rule: str, size: int, *, legacy: bool) -> Builder | None:
    """Return what builds a rule's node, or None if the rule only passes its one value on."""
    if legacy and rule == "body":
        return _legacy_body
    if rule in _COLLECTORS:
        return _COLLECTORS[rule]
    return None if size == 1 else _BUILDERS[rule]
