"""What a block does with its position: it selects an element of a collection, or is a number."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import Code, arguments_of, code_of, defined
from pipeline.hcl.syntax import (
    Binary,
    Call,
    Conditional,
    Expr,
    Index,
    Literal,
    Name,
    Splat,
    Template,
    TupleOf,
    Unary,
    children,
    ungroup,
    walk,
)
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import address_of
from pipeline.terraform.configs.selections import as_selection

_ARITHMETIC = frozenset("+-*/%")
_ROUNDING = frozenset({"floor", "ceil", "abs", "min", "max", "tonumber"})
_CONVERTING = _ROUNDING | {"cidrsubnet", "cidrhost", "format"}


class ElementRead(NamedTuple):
    """A read, at `code`, of an element of `collection` and, after a splat, of `steps` of it.

    It is the element at the position, or the first while `first_if` holds. A read that
    `is_computed` is at some other index that is worked out from the position.
    """

    code: Code
    argument: str
    collection: Code
    steps: Code | None
    wraps: bool
    first_if: Code | None = None
    is_computed: bool = False

    @property
    def node(self) -> Expr:
        return self.code.expr


class NumberUse(NamedTuple):
    """A use of the position as a value. `is_converted` if a string or a number would do alike.

    With `lengths`, `code` is a sum or the like in which these lists' lengths take part. `test` is
    the comparison around it, if that only asks whether it is some fixed number.
    """

    code: Code
    argument: str
    is_converted: bool = True
    lengths: tuple[Code, ...] = ()
    test: Code | None = None


class PositionUses:
    """Finds the uses of `positions`, such as `count.index` or a call of `index`."""

    def __init__(self, module: Module, positions: Collection[str]) -> None:
        self._module, self._positions = module, positions

    def in_blocks(self, blocks: Iterable[Declaration]) -> list[ElementRead | NumberUse]:
        return [
            use
            for block in blocks
            for name, argument in arguments_of(block)
            for use in self.in_code(name, code_of(argument))
        ]

    def in_code(
        self, name: str, code: Code, is_converted: bool = False
    ) -> Iterator[ElementRead | NumberUse]:
        expr = code.expr
        if read := self._read(name, code):
            yield read
        elif self._is_position(code):
            yield NumberUse(code, name, is_converted)
        elif isinstance(expr, Binary) and self._is_test(code, expr):
            yield NumberUse(Code(expr.left, code.source), name, False, test=code)
        elif self._is_computed(code) and (lengths := self._offsets(code)):
            yield NumberUse(code, name, lengths=lengths)
        elif (found := as_selection(expr)) and found.function == "slice" and self._bounds(code):
            raise needs_position(name, "cuts a list at its position")
        else:
            for child in children(expr):
                yield from self.in_code(name, Code(child, code.source), _converts(expr, child))

    def bare(self, code: Code) -> list[Expr]:
        """Return each place where the code names the position."""
        return [node for node in walk(code.expr) if self._is_position(Code(node, code.source))]

    def _is_position(self, code: Code) -> bool:
        expr = code.expr
        name = code.text if isinstance(expr, Name | Call) else address_of(expr)
        return name in self._positions

    def _is_test(self, code: Code, test: Binary) -> bool:
        is_fixed = isinstance(test.right, Literal) and type(test.right.value) is int
        is_own = self._is_position(Code(test.left, code.source))
        return test.operator in ("==", "!=") and is_fixed and is_own

    def _bounds(self, code: Code) -> bool:
        return any(self._is_computed(code.part(each)) for each in children(code.expr)[1:])

    def _read(self, name: str, code: Code) -> ElementRead | None:
        found = as_selection(code.expr)
        if not (found and found.is_one_element):
            return None
        position, first_if = code.part(found.position), None
        match position.expr:
            case Conditional(test, Literal(0), other) if self._is_position(code.part(other)):
                position, first_if = code.part(other), code.part(test)
        if not self._is_computed(position):
            return None
        collection, steps = _unpadded(code.part(found.collection)), None
        if self.bare(collection) or (first_if and self.bare(first_if)):
            raise needs_position(name, "selects by position in what it has selected by position")
        if isinstance(splat := collection.expr, Splat):
            collection, steps = collection.part(splat.source), Code(splat.each, code.source)
        is_computed = not self._is_position(position)
        return ElementRead(code, name, collection, steps, found.wraps, first_if, is_computed)

    def _is_computed(self, code: Code) -> bool:
        """Return whether the code is the position, or a number that is worked out from it."""
        match code.expr:
            case _ if self._is_position(code):
                return True
            case Binary(operator) if operator in _ARITHMETIC:
                operands = children(code.expr)
            case Call(function, operands) if function in _ROUNDING:
                pass
            case Conditional(_, then, otherwise):
                operands = then, otherwise
            case Unary("-", operand):
                operands = (operand,)
            case _:
                return False
        return any(self._is_computed(code.part(each)) for each in operands)

    def _offsets(self, code: Code) -> tuple[Code, ...]:
        """Return the lists that are measured, if this is the least code with them and the index."""
        lengths = measured_in(self._module, code)
        for child in map(code.part, children(code.expr)):
            if self._is_computed(child) and len(measured_in(self._module, child)) == len(lengths):
                return ()
        return tuple(lengths)


def measured_in(module: Module, code: Code, depth: int = 0) -> list[Code]:
    """Return the lists whose lengths the code takes, also in local values that are numbers."""
    meaning = defined(module, code)
    if measured := meaning.operand_of("length"):
        return [measured]
    is_number = isinstance(meaning.expr, Binary | Conditional | Index) or (
        isinstance(meaning.expr, Call) and meaning.expr.name in _ROUNDING
    )
    if meaning is not code and (not is_number or depth > 8):
        return []
    parts = children(meaning.expr)
    # A length in a condition only chooses.
    parts = parts[1:] if isinstance(meaning.expr, Conditional) else parts
    depth += meaning is not code
    return [each for part in parts for each in measured_in(module, meaning.part(part), depth)]


def _converts(parent: Expr, child: Expr) -> bool:
    match parent:
        case Binary(operator):
            return operator not in ("==", "!=")
        case Call(name):
            return name in _CONVERTING
        case Index(_, key):
            return key is child
    return isinstance(parent, Template | Unary)


def selection(code: Code, positions: Collection[str]) -> tuple[Code, bool] | None:
    """Return the collection whose element at the position the code reads, and if it wraps."""
    found = as_selection(code.expr)
    if found and found.is_one_element and code.part(found.position).text in positions:
        return code.part(found.collection), found.wraps
    return None


def is_tried(block: Declaration, read: ElementRead) -> bool:
    """Return whether a `try` has a fallback for the whole element, as if it may be missing."""
    nodes = (node for _, argument in arguments_of(block) for node in walk(argument.expr))
    tried = (e for n in nodes if isinstance(n, Call) and n.name == "try" for e in n.args[:-1])
    return any(ungroup(each) is read.node for each in tried)


def _unpadded(code: Code) -> Code:
    """Return the `x` of `concat(x, [""])`, which kept old Terraform from failing if it is empty."""
    match code.expr:
        case Call("concat", (first, padding), False) if isinstance(ungroup(padding), TupleOf):
            listed = code.part(first)
            if isinstance(listed.expr, Splat) and not listed.text.startswith(("var.", "local.")):
                return listed
    return code


def needs_position(argument: str, how: str) -> Declined:
    return Declined(
        FixReason.INDEX_AS_VALUE,
        f"The argument {argument} {how}, so it needs the position itself",
        "Store today's value with each element, read it from there, and run the fix again",
    )
