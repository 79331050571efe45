"""What an expression refers to, read from its syntax alone."""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.hcl.syntax import (
    Binary,
    Call,
    Conditional,
    Expr,
    For,
    GetAttr,
    Index,
    Literal,
    Name,
    Splat,
    SplatItem,
    TemplateFor,
    Unary,
    children,
    walk,
)

SPLAT_ITEM = "[*]"
"""The name under which a splat binds its current element."""
_MODES = ("data", "ephemeral", "resource")
# After `resource`, these are fields of a loop's or a dynamic block's iterator of that name.
_NO_TYPES = {*_MODES, "count", "each", "key", "local", "module", "path", "self", "value", "var"}


def address_of(expr: Expr) -> str | None:
    """`var.a`, `aws_subnet.a` or `data.aws_vpc.a`, if the expression is exactly that."""
    if type(expr) is not GetAttr:
        return None
    target = expr.target
    if type(target) is Name:
        return f"{target.name}.{expr.name}"
    if type(target) is GetAttr and type(root := target.target) is Name and root.name in _MODES:
        return f"{root.name}.{target.name}.{expr.name}".removeprefix("resource.")
    return None


class FreeNames:
    """The names that an expression reads and does not bind itself, remembered by node."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Expr, frozenset[str]]] = {}

    def of(self, expr: Expr) -> frozenset[str]:
        known = self._known.get(id(expr))
        if known is None:
            known = self._known[id(expr)] = (expr, self._find(expr))
        return known[1]

    def _find(self, expr: Expr) -> frozenset[str]:
        names: set[str] = set()
        pending = [expr]
        while pending:
            node = pending.pop()
            if type(node) is Literal:
                continue
            if type(node) is GetAttr:
                pending.append(node.target)
            elif type(node) is Name:
                names.add(node.name)
            elif type(node) is SplatItem:
                names.add(SPLAT_ITEM)
            elif type(node) is Splat:
                pending.append(node.source)
                names |= self.of(node.each) - {SPLAT_ITEM}
            elif type(node) is For or type(node) is TemplateFor:
                pending.append(node.collection)
                for part in children(node)[1:]:
                    names |= self.of(part) - {node.key_name, node.value_name}
            else:
                pending += children(node)
        return frozenset(names)


class Traversals:
    """The `referenced_names` of each reference that has more than one name, remembered by node."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Expr, list[tuple[str, ...]]]] = {}

    def of(self, expr: Expr) -> list[tuple[str, ...]]:
        known = self._known.get(id(expr))
        if known is None:
            found = dict.fromkeys(tuple(referenced_names(each)) for each in references(expr))
            known = self._known[id(expr)] = (expr, [names for names in found if len(names) > 1])
        return known[1]


def traversal(expr: Expr) -> list[str]:
    """The leading names of a reference, up to its first index: `a.b[0].c` gives `a`, `b`."""
    names: list[str] = []
    while isinstance(expr, GetAttr | Index):
        names = [expr.name, *names] if isinstance(expr, GetAttr) else []
        expr = expr.target
    return [expr.name, *names] if isinstance(expr, Name) else []


def unprefixed(names: list[str]) -> list[str]:
    """Return a reference's names without the optional `resource` before a type and a name."""
    is_prefixed = len(names) > 2 and names[0] == "resource" and names[1] not in _NO_TYPES
    return names[1:] if is_prefixed else names


def referenced_names(expr: Expr) -> list[str]:
    """The `traversal` of a reference, starting with the address of what it names."""
    return unprefixed(traversal(expr))


def references(expr: Expr) -> Iterator[Expr]:
    """Each longest chain of attributes that starts at a name."""
    pending = [expr]
    while pending:
        root = node = pending.pop()
        while isinstance(root, GetAttr):
            root = root.target
        if isinstance(root, Name):
            yield node
        else:
            pending += reversed(children(root))


def attributes_read(expr: Expr) -> Iterator[tuple[str, str | None]]:
    """Yield each address that the expression refers to, with the attribute read there."""
    for reference in references(expr):
        names = referenced_names(reference)
        size = 3 if names[0] == "data" else 2
        if len(names) >= size and names[0] not in ("each", "count", "path", "terraform", "self"):
            yield ".".join(names[:size]), names[size] if len(names) > size else None


def unguarded(expr: Expr) -> Iterator[Expr]:
    """Yield each node whose error no `try` or `can` would catch."""
    pending = [expr]
    while pending:
        yield (node := pending.pop())
        if not (isinstance(node, Call) and node.name.removeprefix("core::") in ("try", "can")):
            pending += children(node)


def collections_in(expr: Expr) -> set[str]:
    """Return the addresses that elements come from, not those that decide if there are any."""
    match expr:
        case Conditional(_, then, otherwise):
            return collections_in(then) | collections_in(otherwise)
        case For():
            return collections_in(expr.collection)
    if traversal(expr):
        return {address for address, _ in attributes_read(expr)}
    return set().union(*map(collections_in, children(expr)))


def outline(expr: Expr) -> str:
    """Equal for expressions that differ only in layout and comments."""
    return repr([(type(node).__name__, len(children(node)), _label(node)) for node in walk(expr)])


def _label(node: Expr) -> object:
    match node:
        case Literal():
            return node.value
        case Name() | GetAttr():
            return node.name
        case Call():
            return node.name, node.expand
        case Unary() | Binary():
            return node.operator
        case For():
            return node.key_name, node.value_name, node.key is None, node.grouped
        case TemplateFor():
            return node.key_name, node.value_name
    return None
