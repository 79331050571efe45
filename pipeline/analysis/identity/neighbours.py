"""The other blocks of its module that have to change when a positional block gets new keys."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from pipeline.analysis.identity.count_factors import Tally, count_factors, tally
from pipeline.analysis.identity.counts import indexed_blocks
from pipeline.analysis.identity.handed_keys import indexed_by_key, key_givers
from pipeline.hcl.syntax import Call, Expr, For, Literal, Splat, ungroup, walk
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import address_of, collections_in, outline, traversal
from pipeline.terraform.configs.selections import ElementSelection, as_selection, selections_in

_READERS = ("local", "output", "resource", "data", "ephemeral", "module", "provider", "check")
_NAMED = (["var"], ["local"])


class SelectedBlocks(NamedTuple):
    """The blocks that one reads by position. It reads its own instance of each of the `alike`."""

    alike: list[str]
    unlike: list[str]


class FixedRead(NamedTuple):
    """A `reader` that takes an element of a list by a fixed index."""

    name: str
    is_repeated_over: bool
    reader: str


class Neighbours:
    """How the blocks of one module count and read each other."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._blocks = {b.address: b for b in (*module.resources.values(), *module.calls.values())}
        self.tally = cache(partial(tally, module))

    def is_one_to_one(self, block: Declaration, other: Declaration) -> bool:
        """Return whether each instance of the block stands for the other's of the same index."""
        own, theirs = self.tally(block), self.tally(other)
        return bool(own and theirs and own.matches(theirs)) and all(
            address_of(each.position) == "count.index"
            for each in selections_in(block)
            if other.address in collections_in(each.collection)
        )

    def selected(
        self,
        block: Declaration,
        followed: list[Declaration],
        is_pool: Callable[[Declaration], bool],
    ) -> SelectedBlocks:
        """Return the blocks that it indexes, and the `followed`, which it may read indirectly.

        A pool is never alike: its instances stand for no element, however many they are.
        """
        numbered = {name for each in selections_in(block) for name in _numbered_in(each)}
        names = [name for name in indexed_blocks(self._module, block) if name in numbered]
        if not block.count:
            keyed = (each for each in selections_in(block) if address_of(each.key) == "each.key")
            read = {name for each in keyed for name in collections_in(each.collection)}
            blocks = (self._blocks[name] for name in read & self._blocks.keys())
            paired = {each.address for each in blocks if each.count or each.for_each}
        else:
            names = sorted({*names, *(each.address for each in followed)})
            paired = {name for name in names if self.is_one_to_one(block, self._blocks[name])}
            paired |= self.keyed_by_index(block)
        alike = {name for name in paired if not is_pool(self._blocks[name])}
        return SelectedBlocks(sorted(alike), sorted({*names, *paired} - alike))

    def keyed_by_index(self, block: Declaration) -> set[str]:
        """Return the blocks with a `for_each` in which it looks up its own index as a key."""
        own = (each for each in selections_in(block) if address_of(each.key) == "count.index")
        read = (self._blocks.get(address_of(ungroup(each.collection)) or "") for each in own)
        return {each.address for each in read if each and each.for_each}

    def sibling(self, block: Declaration) -> Declaration | None:
        """Return the first block that is counted alike, and reads the list that it counts."""
        own = self.tally(block)
        first = self._first_readers.get(own.size) if own else None
        return None if first is block else first

    @cached_property
    def _first_readers(self) -> dict[tuple[str, ...], Declaration]:
        found: dict[tuple[str, ...], Declaration] = {}
        for block in self._blocks.values():
            own: Tally | None = self.tally(block) if block.kind != "data" else None
            if own and own.size not in found and not indexed_blocks(self._module, block):
                counted = {outline(each.expr) for each in count_factors(self._module, block).lists}
                if any(outline(each.collection) in counted for each in selections_in(block)):
                    found[own.size] = block
        return found

    def list_readers(self, addresses: set[str]) -> list[str]:
        """Return what else reads these blocks' instances in a way that new keys would break."""
        readers = (reader for each in addresses for reader in self._list_readers.get(each, []))
        return sorted({reader.address for reader in readers} - addresses)

    @cached_property
    def _list_readers(self) -> dict[str, list[Declaration]]:
        found = defaultdict(list)
        for reader in self._module.declarations:
            if reader.kind in _READERS:
                whole = (self._blocks.get(each) for each in _read_whole(reader))
                counted = {each.address for each in whole if each and each.count}
                listed = _read_as_lists(reader) | counted | self._keys_read_as_indexes(reader)
                for address in listed - {reader.address}:
                    found[address].append(reader)
        return found

    def _keys_read_as_indexes(self, reader: Declaration) -> set[str]:
        """Return the blocks over which it loops, to look their keys up in a variable or local."""
        found = set()
        for loop in (node for node in _nodes(reader) if isinstance(node, For) and node.key_name):
            block = self._blocks.get(address_of(ungroup(loop.collection)) or "")
            if block and block.for_each:
                # The map that it repeats over gets the new keys too.
                own = outline(ungroup(block.for_each.expr))
                if any(outline(each) != own for each in _indexed_in(loop)):
                    found.add(block.address)
        return found

    def key_lookups(self, block: Declaration) -> list[tuple[str, str]]:
        """Return each block that takes over its keys, with what else that indexes by them."""
        return sorted(self._key_lookups.get(block, ()))

    @cached_property
    def _key_lookups(self) -> dict[Declaration, list[tuple[str, str]]]:
        givers = {each: key_givers(self._module, each) for each in self._blocks.values()}
        found = defaultdict(list)
        for reader, chain in givers.items():
            for name in indexed_by_key(reader) & self._blocks.keys() if chain else ():
                indexed = self._blocks[name]
                if indexed.count or indexed.for_each:
                    for giver in {*chain} - {indexed, *givers[indexed]}:
                        found[giver].append((reader.address, name))
        return found

    def fixed_reads(self, block: Declaration) -> list[FixedRead]:
        """Return what else has a fixed index into a list that it repeats over or selects from."""
        if block.for_each:
            lists = [each.collection for each in walk(block.for_each.expr) if isinstance(each, For)]
        else:
            lists = [each.expr for each in count_factors(self._module, block).lists]
        # The readers of another block's instances are among that block's `list_readers`.
        read = [*lists, *(ungroup(each.collection) for each in selections_in(block))]
        named = {outline(each): each for each in read if traversal(each)[:1] in _NAMED}
        repeated = set(map(outline, lists))
        return [
            FixedRead(".".join(traversal(each)), key in repeated, reader)
            for key, each in named.items()
            for reader in sorted({*self._fixed_readers.get(key, [])} - {block.address})
        ]

    @cached_property
    def _fixed_readers(self) -> dict[str, list[str]]:
        found, used = defaultdict(list), set()
        for reader in self._module.declarations:
            for node in _nodes(reader):
                used.add(".".join(traversal(node)[:2]))
                if reader.kind in _READERS and (read := as_selection(node)) and _is_fixed(read):
                    found[outline(ungroup(read.collection))].append(reader.address)
        idle = {each.address for each in self._module.locals.values()} - used
        return {key: [each for each in found[key] if each not in idle] for key in found}


def _is_fixed(read: ElementSelection) -> bool:
    key = read.key.value if isinstance(read.key, Literal) else None
    return read.is_one_element and isinstance(key, int)


def _numbered_in(selection: ElementSelection) -> set[str]:
    """Return what it selects among, which is not a block of which it names one instance."""
    reads = (as_selection(node) for node in walk(selection.collection))
    named = {address_of(ungroup(each.collection)) for each in reads if each and _is_fixed(each)}
    return {name for name in collections_in(selection.collection) if name not in named}


def _nodes(reader: Declaration, *, but: Sequence[str] = ()) -> list[Expr]:
    """Return every part of every expression whose value the block takes, meta-arguments too."""
    arguments = (*reader.body.all_arguments(), *reader.meta.all_arguments())
    read = (each for path, each in arguments if path not in ("depends_on", *but))
    return [node for each in read for node in walk(each.expr)]


def _read_as_lists(reader: Declaration) -> set[str]:
    found = set()
    for node in _nodes(reader):
        if isinstance(node, Splat):
            found.add(address_of(ungroup(node.source)))
        elif selection := as_selection(node):
            found.add(address_of(ungroup(selection.collection)))
    return {address for address in found if address}


def _indexed_in(loop: For) -> list[Expr]:
    """Return the variables and local values from which a loop selects by its key."""
    key = [loop.key_name or ""]
    reads = (each for node in walk(loop) if (each := as_selection(node)))
    keyed = (each for each in reads if key in map(traversal, walk(each.key)))
    return [named for each in keyed if traversal(named := ungroup(each.collection))[:1] in _NAMED]


def _read_whole(reader: Declaration) -> set[str]:
    """Return the addresses of which it takes the instances in order, or by their indexes."""
    nodes = _nodes(reader, but=["lifecycle.replace_triggered_by"])
    unordered = {id(each) for node in nodes for part in _unordered(node) for each in walk(part)}
    return {name for node in nodes if id(node) not in unordered and (name := address_of(node))}


def _unordered(node: Expr) -> Sequence[Expr]:
    """Return the operands that may as well be maps: one that is measured, or keyed anew."""
    if isinstance(node, Call) and node.name == "length":
        return node.args
    if isinstance(node, For) and node.key and not (node.key_name or node.grouped):
        return [node.collection] if address_of(node.collection) else []
    return []
