"""The splices that convert a module's chains, and keep the value of every reference to them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from pipeline.fix.outcomes import Flag
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import (
    Code,
    arguments_of,
    code_of,
    conjunction,
    dynamics_in,
    enclosed,
    names_in,
    parsed,
    readers_in,
    signature,
    without_index,
)
from pipeline.fix.source.insertions import has_own_lines, indent_at
from pipeline.fix.source.splicing import FileSplice, Splice, line_end, spliced
from pipeline.fix.strategies.for_each.chains import Chain
from pipeline.fix.strategies.for_each.expressions import ForEachExpressions
from pipeline.fix.strategies.for_each.fixed_indexes import has_roles, searched_key
from pipeline.fix.strategies.for_each.loop import Loop, holder_of, is_written_in
from pipeline.fix.strategies.for_each.outputs import rekeyed_outputs
from pipeline.fix.strategies.for_each.second_lists import Pairing
from pipeline.fix.strategies.for_each.selections import ElementRead, selection
from pipeline.fix.strategies.for_each.unused_counts import (
    removal_splices,
    unused_index_splices,
    unused_length_splices,
)
from pipeline.fix.strategies.frozen.guards import Reader, guard_splices
from pipeline.fix.strategies.frozen.writer import MapWriter
from pipeline.fix.tested import assertions
from pipeline.hcl.syntax import (
    Call,
    Expr,
    For,
    Index,
    Literal,
    Name,
    Splat,
    SplatItem,
    TemplateFor,
    TupleOf,
    children,
    ungroup,
)
from pipeline.terraform.configs.addresses import quote
from pipeline.terraform.configs.declarations import declarations_in
from pipeline.terraform.configs.model import Argument, Declaration, Module, SourceFile
from pipeline.terraform.configs.references import SPLAT_ITEM, address_of, outline

_TRIGGERS = "lifecycle.replace_triggered_by"


class _Along(NamedTuple):
    """An enclosing `for` or `dynamic`: its collection's signature, and the names that it binds."""

    collection: str
    position: str
    element: str


@dataclass(frozen=True)
class _Place:
    """Where an expression stands. `bound` has the names in scope, with any new text for them.

    It may be `along` a `for` over a converted block, or `within` one over a list.
    """

    source: str
    own: ForEachExpressions | None = None
    is_static: bool = False
    bound: Mapping[str, str] = field(default_factory=dict)
    along: _Along | None = None
    within: _Along | None = None

    def binding(self, *names: str | None, **texts: str) -> _Place:
        return replace(self, bound={**self.bound, **{n: n for n in names if n}, **texts})


def chain_splices(chains: Sequence[Chain]) -> Iterator[FileSplice]:
    """Yield the splices for these chains, each of which may refer to the blocks of another."""
    writer = MapWriter()
    for module in dict.fromkeys(chain.module for chain in chains):
        own = [chain for chain in chains if chain.module is module]
        rewriter = _Rewriter(module, own, writer)
        made = [(file, each) for file in module.files for each in rewriter.splices(file)]
        yield from made
        for block in (loop.declaration for chain in own for loop in chain.loops):
            yield from rewriter.in_tests(assertions(own[0].usage, module, block.address))
        for file, guard in guard_splices(list(rewriter.readers())):
            # A comment has no line to end inside an expression that is written anew.
            if not any(at is file and cut.start < guard.start < cut.end for at, cut in made):
                yield file, guard
        loops = [loop for chain in own for loop in chain.loops]
        yield from removal_splices(own[0].usage, module, loops)
        yield from unused_length_splices(module, loops)
        yield from unused_index_splices(own)
    yield from writer.splices()


class _Rewriter:
    def __init__(self, module: Module, chains: Sequence[Chain], writer: MapWriter) -> None:
        self._module = module
        self._converted = {
            loop.declaration.address: ForEachExpressions(chain, loop, self._render_code, writer)
            for chain in chains
            for loop in chain.loops
        }
        self._rekeyed = {each.address for chain in chains for each in rekeyed_outputs(chain)}
        self._in_place = {
            id(converted.builder): converted
            for converted in self._converted.values()
            if converted.loop.is_written and self._is_edited_in_place(converted)
        }

    def readers(self) -> Iterator[Reader]:
        """Yield each block with each frozen map that it reads."""
        for own in self._converted.values():
            block, loop = own.loop.declaration, own.loop
            for frozen in own.freezing.maps:
                name = own.writer.reference(frozen, block)
                key = None if frozen is own.freezing.indexes else "each.key"
                gates = tuple(code.text for code in (loop.items, *loop.gates))
                read = own.freezing.first_read(loop, frozen)
                if key is None and block.for_each and id(own.builder) not in self._in_place:
                    read = code_of(block.for_each)
                yield Reader(frozen, name, block, key, read, gates)

    def splices(self, file: SourceFile) -> Iterator[Splice]:
        """Yield the file's splices.

        Blocks are taken as the file has them, so that what an override hides changes too.
        """
        text = file.document.text
        names = [converted.loop.declaration.name for converted in self._converted.values()]
        if not self._in_place and not any(name in text for name in names):
            return
        blocks = {signature(self._module, parsed(address)) for address in self._converted}
        for declaration in declarations_in(file, file.document.blocks):
            if declaration.kind in ("moved", "removed") or declaration.address in self._rekeyed:
                continue
            own = self._converted.get(declaration.address) if declaration.name else None
            iterators = {b.iterator: b.iterator for b in dynamics_in(declaration) if b.iterator}
            dynamics = self._dynamics_around(declaration)
            for name, argument in arguments_of(declaration):
                if own and argument in (declaration.count, declaration.for_each):
                    yield from self._repetition(own, argument)
                elif name == "depends_on" and isinstance(argument.expr, TupleOf):
                    yield from self._dependencies(argument.expr, _Place(text, own, True))
                elif not (declaration.kind == "import" and name == "to"):
                    around = dynamics.get(id(argument))
                    along = around if around and around.collection in blocks else None
                    place = _Place(text, own, name == _TRIGGERS, iterators, along, around)
                    yield from self._edits(argument.expr, place)

    def _dynamics_around(self, declaration: Declaration) -> dict[int, _Along]:
        """Return the `dynamic` block around each argument that has one, by the argument's `id`."""
        found: dict[int, _Along] = {}
        for block in dynamics_in(declaration):
            if over := block.for_each:
                listed, name = signature(self._module, code_of(over)), block.iterator
                for _, argument in block.body.all_arguments():
                    found.setdefault(id(argument), _Along(listed, f"{name}.key", f"{name}.value"))
        return found

    def _dependencies(self, listed: TupleOf, place: _Place) -> Iterator[Splice]:
        """Yield the splices for a `depends_on`. An instance with no one key becomes its block."""
        named: set[str] = set()
        for before, item in zip((None, *listed.items), listed.items, strict=False):
            own = self._target(item.target, place) if isinstance(item, Index) else None
            if not own or not isinstance(item, Index) or self._one_key(own, item.key) is not None:
                yield from self._edits(item, place)
            elif (address := own.loop.declaration.address) in named and before:
                yield Splice(before.end, item.end, "")
            else:
                named.add(address)
                yield Splice(item.start, item.end, address)

    def in_tests(self, arguments: Iterable[Argument]) -> Iterator[FileSplice]:
        for each in arguments:
            edits = self._edits(each.expr, _Place(each.file.document.text))
            yield from ((each.file, splice) for splice in edits)

    def _is_edited_in_place(self, converted: ForEachExpressions) -> bool:
        """Return whether the block's `for` changes where it is written.

        A `for` in a local value is changed there only if nothing else sees the change.
        """
        builder, loop = converted.loop.builder, converted.loop
        assert builder and loop.declaration.for_each
        if is_written_in(loop.declaration.for_each, builder):
            return not converted.is_plain_set or bool(loop.gates)
        holder = holder_of(self._module, loop)
        keyed = [each.declaration.for_each for each in converted.chain.loops]
        return holder is not None and all(each in keyed for each in self._readers[holder.address])

    @cached_property
    def _readers(self) -> dict[str, list[Argument]]:
        return readers_in(self._module)

    def _repetition(self, own: ForEachExpressions, argument: Argument) -> Iterator[Splice]:
        effective = own.loop.declaration.meta.arguments.get(argument.name)
        if effective is None or outline(effective.expr) != outline(argument.expr):
            raise Declined(
                FixReason.OVERRIDE_FILE,
                f"An override file changes the {argument.name} of {own.loop.declaration.address}",
                "Merge the override into the block first",
            )
        if argument.name == "count":
            yield Splice(argument.start, argument.start + len("count"), "for_each")
        elif own.loop.leader:
            return
        elif id(own.builder) in self._in_place:
            yield from self._edits(argument.expr, _Place(argument.file.document.text))
            return
        text = argument.file.document.text
        indent = line_end(text) + indent_at(text, argument.start)
        for_each = own.for_each(indent if has_own_lines(argument) else None)
        yield Splice(argument.expr.start, argument.expr.end, for_each)
        start, end = argument.start + len(argument.name), text.index("=", argument.start)
        # `terraform fmt` does not line up an argument of several lines.
        width = 1 if "\n" in for_each else end - argument.start - len("for_each")
        if width >= 1:
            yield Splice(start, end, " " * width)

    def _render_code(self, code: Code, names: Mapping[str, str]) -> str:
        return self._render(code.expr, _Place(code.source, bound=names))

    def _render(self, expr: Expr, place: _Place) -> str:
        return spliced(place.source, self._edits(expr, place), expr.start, expr.end)

    def _edits(self, expr: Expr, place: _Place) -> Iterator[Splice]:
        if (text := self._replacement(expr, place)) is not None:
            yield Splice(expr.start, expr.end, text)
        elif isinstance(expr, For | TemplateFor):
            yield from self._loop(expr, place)
        elif isinstance(expr, Splat):
            yield from self._edits(expr.source, place)
            yield from self._edits(expr.each, place.binding(**{SPLAT_ITEM: ""}))
        elif not self._only_counts(expr, place):
            for child in children(expr):
                yield from self._edits(child, place)

    def _replacement(self, expr: Expr, place: _Place) -> str | None:
        if place.own and (text := self._by_key(expr, place, place.own)):
            return text
        if along := place.along:
            found = selection(Code(expr, place.source), [along.position])
            if found and signature(self._module, found[0]) == along.collection:
                return along.element
        match expr:
            case Name(name):
                return place.bound.get(name)
            case SplatItem():
                return place.bound.get(SPLAT_ITEM) or None
            case Index(target, key) if converted := self._target(target, place):
                return self._indexed(converted, key, place)
            case Index(Splat(source, each), key) | Call(
                "element", (Splat(source, each), Literal(0) as key)
            ) if (own := self._target(source, place)) and own.loop.declaration.count:
                item = place.binding(**{SPLAT_ITEM: self._indexed(own, key, place)})
                return self._render(each, item)
            case Call("length", (Splat(source, _),)) if (
                own := self._target(source, place)
            ) and own.loop.declaration.count:
                return f"length({own.loop.declaration.address})"
            case Call("values", (target,)) if (
                own := self._target(target, place)
            ) and own.is_listed:
                clause = own.clause(place.bound)
                return clause.listing(own.instance(clause.name))
            case Splat(source, each) if converted := self._target(source, place):
                if converted.loop.declaration.count and not converted.is_in_key_order:
                    if ordered := converted.ordered():
                        return ordered + self._render_steps(expr, place)
                    clause = converted.clause({*place.bound, *names_in([each])})
                    item = place.binding(**{SPLAT_ITEM: converted.instance(clause.name)})
                    return clause.listing(self._render(each, item))
        if address_of(expr) and (converted := self._target(expr, place)) and not place.is_static:
            return converted.as_it_was(place.bound)
        return None

    def _render_steps(self, splat: Splat, place: _Place) -> str:
        """Return what follows the source of a splat."""
        edits = self._edits(splat.each, place.binding(**{SPLAT_ITEM: ""}))
        return spliced(place.source, edits, splat.source.end, splat.end)

    def _target(self, expr: Expr, place: _Place) -> ForEachExpressions | None:
        """Return the converted block that the expression names."""
        address = address_of(ungroup(expr)) or ""
        return None if address.partition(".")[0] in place.bound else self._converted.get(address)

    def _only_counts(self, expr: Expr, place: _Place) -> bool:
        operand = Code(expr, place.source).operand_of("length")
        return operand is not None and self._target(operand.expr, place) is not None

    def _by_key(self, expr: Expr, place: _Place, own: ForEachExpressions) -> str | None:
        """Return what takes the place of a use of the block's own position."""
        loop, freezing = own.loop, own.freezing
        if self._is_own_value(Code(expr, place.source), loop):
            return "each.value"
        if test := freezing.tests.get(id(expr)):
            return f"each.key {test}"
        if frozen := freezing.by_node.get(id(expr)):
            return own.frozen(frozen)
        if read := _at(expr, loop.reads):
            text = own.element()
            if read.first_if:
                text = f"({conjunction([own.copy(read.first_if)])} ? {own.first()} : {text})"
            return self._with_steps(text, read, place)
        for derived in (each for each in loop.derived if each.read.node is expr):
            base = derived.base
            given = (
                self._render(base.node, _Place(base.code.source, own)) if base else own.element()
            )
            return enclosed(self._render_code(derived.value, {derived.name: enclosed(given)}))
        if read := _at(expr, loop.values):
            return self._with_steps("each.value", read, place)
        if freezing.table and (column := freezing.table.columns.get(id(expr))):
            return f"each.value.{column}"
        pairing = freezing.pairings.get(id(expr), Pairing.BY_NUMBER)
        if pairing is not Pairing.BY_NUMBER and (read := _at(expr, loop.parallels)):
            text = own.parallel(read, pairing, self._target(read.collection.expr, place))
            return self._with_steps(text, read, place)
        for read, other in loop.links:
            if read.node is expr:
                return self._with_steps(own.linked(read, other, place.is_static), read, place)
        return own.number(Code(expr, place.source))

    def _is_own_value(self, code: Code, loop: Loop) -> bool:
        match code.expr:
            case Index(target, key) | Call("lookup", (target, key, *_)) if loop.mapping:
                mappings = {signature(self._module, m) for m in (code.part(target), loop.mapping)}
                return len(mappings) == 1 and _at(ungroup(key), loop.reads) is not None
        return False

    def _with_steps(self, text: str, read: ElementRead, place: _Place) -> str:
        if read.steps is None:
            return text
        place = replace(place, source=read.steps.source)
        return self._render(read.steps.expr, place.binding(**{SPLAT_ITEM: text}))

    def _indexed(self, converted: ForEachExpressions, key: Expr, place: _Place) -> str:
        address, index = converted.loop.declaration.address, ungroup(key)
        is_named = has_roles(converted.chain, converted.loop) and self._one_key(converted, index)
        if converted.loop.is_numbered and not (place.is_static or is_named):
            if sought := searched_key(converted.chain, converted.loop, Code(index, place.source)):
                text = self._render(sought.expr, replace(place, source=sought.source))
                return f"{address}[{text}]"
            listed = signature(self._module, converted.loop.items)
            if place.within and place.within[:2] == (listed, Code(index, place.source).text):
                return converted.instance(place.within.element)
            is_number = isinstance(index, Literal) and str(index.value).isdecimal()
            position = self._render(key, place)
            return converted.instance_at(position.strip('"') if is_number else position)
        if (new := self._one_key(converted, index)) is not None:
            return f"{address}[{quote(new)}]"
        if place.is_static:
            raise Declined(
                FixReason.STATIC_REFERENCE,
                f"A replace_triggered_by names an instance of {address} by a position that has no"
                " one key",
                "Refer to the whole block there, and run the fix again",
            )
        return f"{converted.as_it_was(place.bound)}[{self._render(key, place)}]"

    def _one_key(self, converted: ForEachExpressions, index: Expr) -> str | None:
        """Return the new key of the instance at a written index, if it is the same everywhere."""
        address, placement = converted.loop.declaration.address, converted.chain.placement
        if not isinstance(index, Literal) or Flag.BREAKING in placement.flags:
            return None
        spellings = {f"{address}[{index.value}]", f"{address}[{quote(str(index.value))}]"}
        keys = {move.key for move in placement.all_moves if str(move.source[-1]) in spellings}
        return keys.pop() if len(keys) == 1 else None

    def _loop(self, expr: For | TemplateFor, place: _Place) -> Iterator[Splice]:
        inner, parts = place.binding(expr.key_name, expr.value_name), children(expr)[1:]
        over = self._target(expr.collection, place)
        match expr.collection:
            case Splat(source, SplatItem()) if found := self._target(source, place):
                over = found if found.loop.declaration.count else None
        listed = signature(self._module, Code(ungroup(expr.collection), place.source))
        inner = replace(inner, within=_Along(listed, expr.key_name or "", expr.value_name))
        if isinstance(expr, For) and (converted := self._in_place.get(id(expr))):
            assert expr.key
            parts = parts[1:]
            yield Splice(expr.key.start, expr.key.end, converted.chain.key.spell(expr.value_name))
            frozen = converted.frozen_index()
            is_used = expr.key_name in names_in(parts[1:] if frozen else parts)
            yield from () if is_used else without_index(expr, place.source)
            yield from self._edits(expr.value, inner.binding(**frozen))
            parts = parts[1:]
        elif over and _reads_alike(expr, over):
            if isinstance(expr.collection, Splat):
                yield Splice(expr.collection.source.end, expr.collection.end, "")
            yield from (splice for part in parts for splice in self._edits(part, inner))
            return
        elif over and _can_run_over_elements(expr, over):
            yield from self._over_elements(expr, place, over)
            return
        elif isinstance(expr, For) and expr.key_name in names_in(parts):
            is_used = self._names(expr.key_name, parts, inner)
            yield from () if is_used else without_index(expr, place.source)
        yield from self._edits(expr.collection, place)
        yield from (splice for part in parts for splice in self._edits(part, inner))

    def _names(self, name: str | None, parts: Sequence[Expr], place: _Place) -> bool:
        """Return whether the parts may still use the name once they are rewritten."""
        rendered = " ".join(self._render(part, place) for part in parts)
        return bool(name and re.search(rf"(?<![\w.]){re.escape(name)}(?![\w-])", rendered))

    def _over_elements(
        self, expr: For | TemplateFor, place: _Place, over: ForEachExpressions
    ) -> Iterator[Splice]:
        """Yield splices that make a `for` over the instances one over the list that orders them."""
        parts, index = children(expr)[1:], expr.key_name
        clause = over.clause({*place.bound, *names_in(parts), index or ""})
        inner = place.binding(index, **{expr.value_name: over.instance(clause.name)})
        if index:
            along = _Along(signature(self._module, over.loop.items), index, clause.name)
            inner = replace(inner, along=along)
        head = clause.head
        if self._names(index, parts, inner):
            head = head.replace("for ", f"for {index}, ", 1)
        yield Splice(place.source.index("for", expr.start), expr.collection.end, head)
        yield Splice(parts[-1].end, parts[-1].end, clause.tail)
        yield from (splice for part in parts for splice in self._edits(part, inner))


def _at(expr: Expr, reads: Sequence[ElementRead]) -> ElementRead | None:
    return next((read for read in reads if read.node is expr), None)


def _reads_alike(expr: For | TemplateFor, over: ForEachExpressions) -> bool:
    """Return whether a `for` over a block gives the same whether that is a list or a map."""
    is_unordered = isinstance(expr, For) and expr.key is not None and not expr.grouped
    is_in_order = over.is_in_key_order and over.loop.has_map_keys
    return (is_unordered or is_in_order) and expr.key_name not in names_in(children(expr)[1:])


def _can_run_over_elements(expr: For | TemplateFor, over: ForEachExpressions) -> bool:
    if over.chain.collection_type.is_set:
        return False
    if builder := over.builder:
        used = names_in(children(expr)[1:])
        is_free = builder.value_name == expr.value_name or builder.value_name not in used
        is_plain = over.is_listed and not builder.condition and not over.loop.numbered_map
        if not (is_plain and is_free and expr.key_name not in used):
            return False
    # A gate may become the `if` of the `for`.
    has_room = isinstance(expr, For) and not expr.condition and not expr.grouped
    return not over.loop.gates or over.chain.collection_type.is_guarded or has_room
