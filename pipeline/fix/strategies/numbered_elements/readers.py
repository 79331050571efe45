"""Rewrites what reads a list or its numbers, for a list that now holds them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from pipeline.fix.source.expressions import (
    arguments_of,
    code_of,
    fresh_name,
    names_in,
    steps_of,
)
from pipeline.fix.source.insertions import before_block, block_lines
from pipeline.fix.source.splicing import FileSplice, Splice
from pipeline.fix.strategies.numbered_elements.pairs import ListIsNeeded, Pair
from pipeline.hcl.syntax import (
    Call,
    Conditional,
    Expr,
    For,
    GetAttr,
    Index,
    Literal,
    Name,
    ObjectOf,
    Splat,
    TupleOf,
    children,
    ungroup,
    walk,
)
from pipeline.terraform.configs.model import Argument, Declaration
from pipeline.terraform.configs.references import address_of


class Read(NamedTuple):
    """A reference, with the expressions around it, innermost first."""

    block: Declaration
    argument: Argument
    node: Expr
    around: tuple[Expr, ...]

    @property
    def parent(self) -> Expr | None:
        return next(iter(self.around), None)

    def replaced(self, node: Expr, text: str) -> FileSplice:
        return self.argument.file, Splice(node.start, node.end, text)


class PairReaders:
    """The reads of a pair in its module, but for those in arguments that are `gone`.

    What a read needs is told from its form, since a block that is off has no values to compare.
    """

    def __init__(self, pair: Pair, gone: Collection[Argument], word: str) -> None:
        self._pair, self._gone, self._word = pair, gone, word
        self._address, blocks = pair.items.address, pair.module.declarations
        self._of_items = [r for each in blocks for r in self._reads(each, self._address)]
        self._of_numbers = [r for each in blocks for r in self._reads(each, pair.numbers.address)]

    @property
    def arguments(self) -> list[Argument]:
        """All that may see an element: those that read the list, and the blocks over it."""
        blocks = (r.block for r in self._of_items if r.argument is r.block.for_each)
        within = (each for block in blocks for _, each in arguments_of(block))
        return [*(read.argument for read in self._of_items), *within]

    @property
    def numbered(self) -> list[str]:
        """The names of the resources' arguments that take a number."""
        own = (each.argument for each in self._of_numbers if each.block.kind == "resource")
        return [each.name for each in own if each.name != "for_each"]

    def for_a_map(self, is_sorted: bool) -> Iterator[FileSplice]:
        """Yield the splices for a list that has become a map from each element to its number.

        One that `is_sorted` is in the order of the map's keys, until an element is added.
        """
        numbered: dict[int, str] = {}
        keys: set[int] = set()
        for read in self._of_numbers:
            lookup, key = _lookup(read)
            if self._is_over_a_set(read.block) and address_of(key) in ("each.key", "each.value"):
                keys.add(id(key))
                yield read.replaced(lookup, "each.value")
            elif isinstance(key, Name) and (loop := self._loop_over(read, key)) and _is_map(loop):
                numbered[id(loop)] = fresh_name(self._word, names_in([read.argument.expr]))
                yield read.replaced(lookup, numbered[id(loop)])
            else:
                yield read.replaced(read.node, self._address)
        for read in self._of_items:
            made, empty, sets = _unwrapped(read.block)
            if read.node is made and sets:
                yield from (read.replaced(each, "{}") for each in empty)
                for call in sets:
                    # Without the parentheses, a line break would end the expression.
                    if "\n" in code_of(read.argument).part(call).text:
                        raise ListIsNeeded
                    yield read.argument.file, Splice(call.start, call.args[0].start, "")
                    yield read.argument.file, Splice(call.args[0].end, call.end, "")
                elements = (
                    r for r in self._reads(read.block, "each.value") if id(r.node) not in keys
                )
                yield from (each.replaced(each.node, "each.key") for each in elements)
            elif isinstance(read.parent, For) and id(read.parent) in numbered and _is_looped(read):
                yield _with_value(read, read.parent, numbered[id(read.parent)])
            elif _needs_order(read, is_sorted):
                raise ListIsNeeded
            elif not (isinstance(read.parent, Call) and read.parent.name == "length"):
                yield read.replaced(read.node, f"keys({self._address})")

    def for_a_field(self) -> Iterator[FileSplice]:
        """Yield the splices for objects that each have their number in a field."""
        if not all(map(self._takes_only_fields, self._of_items)):
            raise ListIsNeeded
        followers = []
        for read in self._of_numbers:
            lookup, key = _lookup(read)
            if loop := self._loop_over(read, key):
                yield read.replaced(lookup, f"{loop.value_name}.{self._word}")
            elif address_of(key) == "each.key" and self._keeps_element(read.block):
                yield read.replaced(lookup, f"each.value.{self._word}")
            else:
                followers.append(read)
        yield from self._by_key(followers) if followers else ()

    def _takes_only_fields(self, read: Read) -> bool:
        """Return whether no whole element, which has one more field now, comes of the read."""
        match read.around:
            case (Call("length"), *_) | (Splat(each=GetAttr()), *_) | (Index(), GetAttr(), *_):
                return True
            case (For(value_name=name) as loop, *_) if _is_looped(read):
                is_repeated = loop is _unwrapped(read.block).collection
                is_kept = is_repeated and self._keeps_element(read.block)
                parts = [e for e in children(loop)[1:] if not (is_kept and e is loop.value)]
                own = [each.expr for _, each in arguments_of(read.block)] if is_kept else []
                return _are_fields(parts, name) and _are_fields(own, "each.value")
        return False

    def _by_key(self, reads: list[Read]) -> Iterator[FileSplice]:
        """Yield the splices for blocks that have only a key to find a number by."""
        loops = {
            code_of(read.argument).part(loop.key).text: loop
            for read in self._of_items
            if isinstance(loop := read.parent, For) and loop.key
            if loop is _unwrapped(read.block).collection and not (loop.key_name or loop.condition)
        }
        name, blocks = self._pair.numbers.name, (each.block for each in reads)
        first = next((each for each in blocks if each.kind != "local"), None)
        is_taken = self._pair.numbers.kind != "local" and name in self._pair.module.locals
        if len(loops) != 1 or is_taken or first is None:
            raise ListIsNeeded
        ((key, loop),) = loops.items()
        item = loop.value_name
        lines = [
            f"# The {self._word} of each of {self._address}, by its key.",
            f"{name} = {{ for {item} in {self._address} : {key} => {item}.{self._word} }}",
        ]
        yield before_block(first, block_lines("locals", lines))
        yield from (each.replaced(each.node, f"local.{name}") for each in reads)

    def _reads(self, block: Declaration, address: str) -> Iterator[Read]:
        def below(argument: Argument, node: Expr, around: tuple[Expr, ...]) -> Iterator[Read]:
            if address_of(node := ungroup(node)) == address:
                yield Read(block, argument, node, around)
            else:
                for child in children(node):
                    yield from below(argument, child, (node, *around))

        for _, argument in arguments_of(block):
            yield from () if argument in self._gone else below(argument, argument.expr, ())

    def _is_the_list(self, expr: Expr) -> bool:
        return address_of(ungroup(expr)) == self._address

    def _loop_over(self, read: Read, key: Expr) -> For | None:
        """Return the `for` over the list around a read, if the key is made of its element alone."""
        names = names_in([key])
        loops = (each for each in read.around if isinstance(each, For) and each.value_name in names)
        loop = next(loops, None)
        return loop if loop and self._is_the_list(loop.collection) and len(names) == 1 else None

    def _is_over_a_set(self, block: Declaration) -> bool:
        made, _, sets = _unwrapped(block)
        return bool(made and sets and self._is_the_list(made))

    def _keeps_element(self, block: Declaration) -> bool:
        match _unwrapped(block).collection:
            case For(_, element, items, _, Name(value)) as loop if _is_map(loop):
                return element == value and self._is_the_list(items)
        return False


def _lookup(read: Read) -> tuple[Expr, Expr]:
    """Return the expression that takes one number from the map, and its key."""
    match read.parent:
        case Index(target, key) | Call("lookup", (target, key, Literal(None))):
            if ungroup(target) is read.node:
                return read.around[0], ungroup(key)
    raise ListIsNeeded


class _Unwrapped(NamedTuple):
    """A `for_each` where it has instances, the empty values of its gates, and each `toset`."""

    collection: Expr | None
    empty: list[Expr]
    sets: list[Call]


def _unwrapped(block: Declaration) -> _Unwrapped:
    made = block.for_each.expr if block.for_each else None
    empty: list[Expr] = []
    sets: list[Call] = []
    while True:
        match made := made and ungroup(made):
            case Conditional(_, kept, other) if _is_empty(other):
                empty.append(other)
            case Conditional(_, other, kept) if _is_empty(other):
                empty.append(other)
            case Call("toset", (kept,)):
                sets.append(made)
            case _:
                return _Unwrapped(made, empty, sets)
        made = kept


def _is_empty(expr: Expr) -> bool:
    match ungroup(expr):
        case TupleOf(()) | ObjectOf(()) | Call("toset", (TupleOf(()),)):
            return True
    return False


def _is_map(loop: For) -> bool:
    """Return whether a `for` gives the same for its list in any order."""
    return loop.key is not None and not (loop.key_name or loop.grouped)


def _are_fields(exprs: Iterable[Expr], element: str) -> bool:
    """Return whether the expressions take only fields of what has this name."""
    nodes = [node for each in exprs for node in walk(each)]
    owners = {id(n.target) for n in nodes if isinstance(n, GetAttr | Index)}
    owners |= {
        id(n.args[0]) for n in nodes if isinstance(n, Call) and n.name == "lookup" and n.args
    }
    return all(id(n) in owners for n in nodes if steps_of(n) == element.split("."))


def _is_looped(read: Read) -> bool:
    return isinstance(read.parent, For) and ungroup(read.parent.collection) is read.node


def _needs_order(read: Read, is_sorted: bool) -> bool:
    """Return whether a position may come of a read. None comes of a resource's whole argument."""
    is_final = is_sorted and read.block.kind == "resource" and read.argument.name != "for_each"
    match read.parent:
        case None:
            return not is_final
        case Call("length" | "toset" | "sort" | "contains", (first, *_)):
            return ungroup(first) is not read.node
        case For(None) as loop if _is_looped(read):
            return not (_is_map(loop) or (is_final and len(read.around) == 1))
    return True


def _with_value(read: Read, loop: For, name: str) -> FileSplice:
    """Return the splice that makes `for x in` of a list `for x, name in` of a map."""
    code = read.argument.file.code
    at = code.index(loop.value_name, code.index("for", loop.start) + len("for"))
    end = at + len(loop.value_name)
    return read.argument.file, Splice(end, end, f", {name}")
