"""Rewrites a pool's reads of a list as reads of a map from index to value. No instance moves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from pipeline.fix.code import (
    Code,
    addresses_in,
    arguments_of,
    code_of,
    definitions,
    local_at,
)
from pipeline.fix.outcomes import Declined
from pipeline.fix.reshaping import as_map
from pipeline.fix.safety import is_overridden, is_tested
from pipeline.fix.splicing import Splice, line_end, rest_of_line, spliced
from pipeline.hcl.syntax import Binary, Call, Conditional, Expr, Index, Literal, TupleOf, walk
from pipeline.terraform.evaluation.references import address_of
from pipeline.terraform.model import Argument, Declaration, Module, SourceFile


class Read(NamedTuple):
    """`node` takes the element at `position` of `items`, which is the list `literal` or names its
    `holder`. `lengths` are the calls in the position that measure the list.
    """

    argument: Argument
    node: Expr
    items: Code
    position: Code
    literal: Code
    holder: Declaration | None
    lengths: tuple[Expr, ...]


class Pool(NamedTuple):
    module: Module
    declaration: Declaration
    reads: tuple[Read, ...]


def pool_of(module: Module, block: Declaration) -> Pool | None:
    """None unless it reads a list that its own module writes out."""
    reads = tuple(
        read
        for _, argument in arguments_of(block)
        if "count" in argument.text and not argument.file.is_json
        for node in walk(argument.expr)
        if (read := _read(module, argument, node))
    )
    return Pool(module, block, reads) if reads and not is_overridden(module) else None


def _read(module: Module, argument: Argument, node: Expr) -> Read | None:
    match node:
        case Index(target, key) | Call("element", (target, key), False):
            items, index = code_of(argument).part(target), Code(key, argument.file.document.text)
        case _:
            return None
    *way, literal = definitions(module, items)
    is_listed = isinstance(literal.expr, TupleOf) and literal.expr.items
    if not is_listed or "count.index" not in addresses_in(key):
        return None
    measured = ((each, index.part(each).operand_of("length")) for each in walk(key))
    lengths = tuple(
        each for each, of in measured if isinstance(each, Call) and of and of.text == items.text
    )
    holder = local_at(module, address_of(way[-1].expr)) if way else None
    return Read(argument, node, items, index, literal, holder, lengths)


class Pins(NamedTuple):
    """`maps` are the local values that were lists."""

    splices: list[tuple[SourceFile, Splice]]
    maps: list[Argument]


def pins(module: Module, pools: Sequence[Pool]) -> Pins:
    """A list that has other readers stays, and the map is written beside it."""
    made = Pins([], [])
    reads: dict[Declaration | None, list[Read]] = defaultdict(list)
    for read in (read for pool in pools for read in pool.reads):
        reads[read.holder].append(read)
    names: dict[Declaration | None, str] = {}
    for read in reads.get(None, ()):
        made.splices.extend((read.argument.file, each) for each in _inline(read))
    for holder, own in reads.items():
        if holder and _has_other_readers(module, holder, own):
            names[holder] = _free_name(module, holder)
            made.splices.append((holder.file, _copy(holder, own[0].literal, names[holder])))
        elif holder:
            made.splices.extend((holder.file, each) for each in _numbered(own[0].literal))
            made.maps.append(holder.body.arguments["value"])
    for pool in pools:
        for read in pool.reads:
            splices = _by_index(read, pool.declaration, names.get(read.holder))
            made.splices.extend((read.argument.file, each) for each in splices)
    return made


def _size(literal: Code) -> int:
    assert isinstance(literal.expr, TupleOf)
    return len(literal.expr.items)


def _numbered(literal: Code) -> Iterator[Splice]:
    return as_map(literal, [str(index) for index in range(_size(literal))])


def _inline(read: Read) -> Iterator[Splice]:
    """`terraform fmt` keeps the brace of a map apart from that of `${`."""
    if read.items.source.endswith("${", 0, read.node.start):
        yield Splice(read.node.start, read.node.start, " ")
    yield from _numbered(read.literal)


def _has_other_readers(module: Module, holder: Declaration, reads: Sequence[Read]) -> bool:
    """A fixed index reads the map as it read the list."""
    own = {id(node) for read in reads for part in _lists(read) for node in walk(part)}
    for declaration in module.declarations:
        for name, argument in arguments_of(declaration):
            if name != "depends_on" and (argument.file.is_json or holder.name in argument.text):
                nodes = list(walk(argument.expr))
                own |= {id(n.target) for n in nodes if type(n) is Index and type(n.key) is Literal}
                if any(address_of(n) == holder.address and id(n) not in own for n in nodes):
                    return True
    return is_tested(module.tree, holder.address)


def _lists(read: Read) -> tuple[Expr, ...]:
    return read.items.expr, *read.lengths


def _free_name(module: Module, holder: Declaration) -> str:
    names = (f"{holder.name}_by_index{f'_{n}' * (n > 1)}" for n in count(1))
    return next(name for name in names if name not in module.locals)


def _copy(holder: Declaration, literal: Code, name: str) -> Splice:
    value, text = holder.body.arguments["value"], literal.source
    indent = text[text.rfind("\n", 0, value.start) + 1 : value.start]
    if indent.strip():
        raise Declined(
            f"{holder.address} shares its line with the braces of its block",
            "Give it a line of its own, and run the fix again",
        )
    at = rest_of_line(text, value.end)
    assert at
    mapping = spliced(text, _numbered(literal), literal.expr.start, literal.expr.end)
    return Splice(at, at, f"{line_end(text)}{indent}{name} = {mapping}{line_end(text)}")


def _by_index(read: Read, block: Declaration, name: str | None) -> Iterator[Splice]:
    """The size is written out, so that the others keep their entries when one is removed."""
    size, items, index = _size(read.literal), read.items.expr, read.position.expr
    if name:
        yield Splice(items.start, items.end, f"local.{name}")
    yield from (Splice(each.start, each.end, str(size)) for each in read.lengths)
    if isinstance(read.node, Call):
        opens, closes = ("", "") if _stays_within(read, block) else _modulo(index, size)
        yield Splice(read.node.start, items.start, "")
        yield Splice(items.end, index.start, f"[{opens}")
        yield Splice(index.end, read.node.end, f"{closes}]")


def _stays_within(read: Read, block: Declaration) -> bool:
    assert block.count
    match read.position.expr, block.count.expr:
        case Binary("%", _, modulus), _:
            return any(modulus is each for each in read.lengths)
        case index, Literal(int(number)):
            return address_of(index) == "count.index" and number <= _size(read.literal)
    return False


def _modulo(index: Expr, size: int) -> tuple[str, str]:
    return ("(", f") % {size}") if isinstance(index, Binary | Conditional) else ("", f" % {size}")
