"""Which blocks take their identity or a value from a position, and in which collections.

SQL reads these answers as facts. The blast radius and the fixer ask for them directly.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from pipeline.analysis.identity.closed_lists import is_constant, is_slot_table
from pipeline.analysis.identity.composition import fallbacks
from pipeline.analysis.identity.fixed_outputs import is_fixed_output
from pipeline.analysis.identity.handed_keys import numbered_reads
from pipeline.analysis.identity.joined_pools import has_plain_size, joined_blocks, joined_calls
from pipeline.analysis.identity.origins import deciding_routes
from pipeline.analysis.identity.read_parts import is_always_set, paths_read, takes_element
from pipeline.analysis.identity.unseen_pools import is_sized_like
from pipeline.conventions import Conventions
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.references import outline
from pipeline.terraform.lineage.marks import Origin, Route
from pipeline.terraform.lineage.orders import written_length
from pipeline.terraform.lineage.repetitions import Dependence, Repetition
from pipeline.terraform.lineage.shapes import Shape
from pipeline.terraform.providers.quirks import SHARED_ATTRIBUTES


class ElementSource(NamedTuple):
    """A dependence, and one place that decides its collection's elements.

    `block` is set if the elements are that block's instances. Otherwise they are those of a list,
    which includes a collection whose origin is not known. `via` is as in `Route`.
    """

    dependence: Dependence
    block: Declaration | None
    via: tuple[str, ...]


class PositionAnalysis:
    """What each of the traced repetitions takes from a position.

    A block's instances can shift only if that block is positional, so `traced` has to include the
    blocks that are followed, those in modules of other repositories too.
    """

    def __init__(self, traced: Sequence[Repetition], conventions: Conventions) -> None:
        self.repetitions = [each for each in traced if each.construct != "dynamic"]
        self.routes = cache(Shape.routes)
        keyed = {each.declaration: each for each in self.repetitions if each.construct != "count"}
        self.numbered_reads = cache(partial(numbered_reads, keyed=keyed))
        self._asked: set[Repetition] = set()
        is_pool = partial(_is_pool_among, conventions)
        self._deciding = cache(
            lambda shape: deciding_routes(shape, self.routes(shape), conventions, is_pool)
        )

    @cached_property
    def positional(self) -> dict[Repetition, list[ElementSource]]:
        """The repetitions whose identity comes from a position, each with the sources of it."""
        return {
            repetition: shifting
            for repetition, sources in self._candidates.items()
            if (shifting := self._shifting(sources) or self.resized.get(repetition))
        }

    def identity(self, repetition: Repetition) -> list[Dependence]:
        """Return the identity dependences, less keys that only count and reads that never shift."""
        found = identity_dependences(repetition)
        if found and (reads := self.numbered_reads(repetition)) is not None:
            found = [each for each in found if each.role != "key"] + reads
        return [
            each
            for each in found
            if not (self._reads_fixed_argument(each) or self._reads_own_pool(repetition, each))
        ]

    def _reads_own_pool(self, reader: Repetition, read: Dependence) -> bool:
        """Return whether it picks from the attributes of a listless pool with the same count."""
        origins = [route.origin for route in self.routes(read.source)]
        names = {".".join(origin.name.split(".")[:2]) for origin in origins}
        if len(names) != 1 or drivers(reader) or all(each.kind == "block" for each in origins):
            return False
        pool = self._counted.get(reader.module.resources.get(names.pop()))
        return (
            pool is not None
            and all(origin.path == pool.declaration.file.path for origin in origins)
            and outline(pool.argument.expr) == outline(reader.argument.expr)
            and all(source.block for source in self.sources(identity_dependences(pool)))
        )

    def _reads_fixed_argument(self, read: Dependence) -> bool:
        """Return whether it picks, from a counted block's instances, values that no list sets."""
        routes = self.routes(read.source) if read.role == "pick" else []
        leader = self._counted.get(_block_of(routes[0].origin)) if len(routes) == 1 else None
        if leader is None or leader in self._asked:
            return False
        instances = routes[0].origin
        paths = paths_read(read, instances)
        # Blocks that read each other are an error, which must not become an endless one here.
        self._asked.add(leader)
        is_fixed = bool(paths) and all(self._is_fixed(leader, instances, each) for each in paths)
        self._asked.remove(leader)
        return is_fixed

    def _is_fixed(self, leader: Repetition, instances: Origin, path: tuple[str, ...]) -> bool:
        """Return whether an instance keeps that part of itself when the elements shift."""
        name = next(iter(path), "")
        if leader.declaration.kind == "module":
            shifted = {each.argument for each in identity_dependences(leader)}
            return is_fixed_output(name, instances, shifted)
        name = SHARED_ATTRIBUTES.get((leader.declaration.type, name), name)
        if name not in leader.declaration.body.arguments:
            return self._is_fixed_in_block(leader, [step for step in path if not step.isdecimal()])
        picks = (each for each in identity_dependences(leader) if each.argument == name)
        return is_always_set(leader.declaration, name) and (
            all(map(self._reads_fixed_argument, picks)) or not takes_element(instances, path)
        )

    def _is_fixed_in_block(self, leader: Repetition, path: list[str]) -> bool:
        """Return whether it is an argument that every such nested block sets, and from no list."""
        if len(path) != 2:
            return False
        blocks = [each for each in leader.declaration.body.blocks if each.type == path[0]]
        # A list that gives a dynamic block its elements may decide any of its arguments.
        deciding = (".".join(path), path[0])
        return (
            bool(blocks)
            and all(is_always_set(each, path[1]) for each in blocks)
            and not self.sources(d for d in identity_dependences(leader) if d.argument in deciding)
        )

    @cached_property
    def _counted(self) -> dict[Declaration | None, Repetition]:
        return {
            each.declaration: each
            for each in self.repetitions
            if each.construct == "count" and each.declaration.kind in ("resource", "module")
        }

    def joined_pools(self, repetition: Repetition) -> list[Declaration]:
        """Return the pools that it selects from after a `concat`, if it reads no list itself.

        What shifts it is the size of the first pool, whatever lists place the pools' instances.
        """
        sources = self.positional.get(repetition, [])
        if not sources or not all(source.block for source in sources):
            return []
        if self._reads_of_joined_call(repetition, sources):
            return joined_calls(repetition.module, repetition.declaration).blocks
        blocks = joined_blocks(repetition.module, repetition.declaration).blocks
        first = self._counted.get(blocks[0]) if blocks else None
        return blocks if first and not drivers(first) else []

    @cached_property
    def resized(self) -> dict[Repetition, list[ElementSource]]:
        """The repetitions that a pool shifts by its size, each with its reads of that pool."""
        found = {}
        for each, sources in self._candidates.items():
            if each.construct != "count" or not sources or not all(s.block for s in sources):
                continue
            blocks, is_certain = joined_blocks(each.module, each.declaration)
            first = self._counted.get(blocks[0]) if is_certain else None
            reads = [source for source in sources if first and source.block is first.declaration]
            if not (first and first.shape.high > 1 and not drivers(first)):
                reads = self._reads_of_joined_call(each, sources)
            if reads:
                found[each] = reads
        return found

    def _reads_of_joined_call(
        self, reader: Repetition, sources: list[ElementSource]
    ) -> list[ElementSource]:
        """Return its reads of a pool that a call returns, where another call's list follows."""
        calls, is_certain = joined_calls(reader.module, reader.declaration)
        first = f"{calls[0].address}." if calls else None
        return [
            source
            for source in sources
            if first and any(name.startswith(first) for name in source.via)
            if (pool := self._counted.get(source.block)) and pool.shape.high > 1
            if not drivers(pool) and (is_certain or has_plain_size(pool.module, pool.declaration))
        ]

    def is_plain_pool(self, block: Declaration) -> bool:
        """Return whether it is counted, and no list gives it its size or any of its arguments."""
        counted = self._counted.get(block)
        if counted is None or counted in self.positional:
            return False
        return not self._shifting(self.sources(drivers(counted)))

    def value_sources(self, repetition: Repetition) -> list[ElementSource]:
        """Return the sources in which a position decides an argument, whatever the keys are."""
        return self._shifting(self.sources(value_dependences(repetition)))

    def value_leaders(self, repetition: Repetition) -> list[Repetition]:
        """Return the positional blocks that a keyed block finds by position, and their leaders.

        There are none unless all its positions serve that, so that it shifts only because they do.
        """
        values = value_dependences(repetition)
        found = [self._counted_over(each) for each in values]
        if repetition in self.positional or None in found:
            return []
        direct = sorted(set(filter(None, found)), key=lambda each: (each.path, each.line))
        return list(dict.fromkeys(far for near in direct for far in (near, *self.leaders[near])))

    def _counted_over(self, value: Dependence) -> Repetition | None:
        """Return the block that it selects from, if the same list gives that block its size."""
        routes = self.routes(value.selected) if value.selected and value.how == "paired" else []
        block = _block_of(routes[0].origin) if len(routes) == 1 else None
        leader = self.by_block.get(block) if block else None
        counted = drivers(leader) if leader else []
        lists = {route.origin for each in counted for route in self.routes(each.source)}
        own = {route.origin for route in self.routes(value.source)}
        # One element that is written beside the list, or in its place, is no second list.
        others = {origin for origin in lists - own if written_length(origin) != 1}
        return leader if own <= lists and not others else None

    def sources(self, dependences: Iterable[Dependence]) -> list[ElementSource]:
        """Return the lists and blocks behind the dependences, whether or not they can shift."""
        found = []
        for each in dependences:
            if not self.routes(each.source):
                found.append(ElementSource(each, None, ()))
            for origin, via in self._deciding(each.source):
                found.append(ElementSource(each, _block_of(origin), via))
        return found

    def shifting_routes(self, collection: Shape) -> list[Route]:
        """Return the collection's routes that end in a list, or in a positional block."""
        return [r for r in self._deciding(collection) if self._can_shift(_block_of(r.origin))]

    def fallback_origins(self, collection: Shape) -> set[Origin]:
        """Return the data sources that are read in place of a variable which can shift."""
        kinds = {route.origin.kind for route in self.shifting_routes(collection)}
        return fallbacks(collection) if {"input", "outside"} <= kinds else set()

    @cached_property
    def by_block(self) -> dict[Declaration, Repetition]:
        """The positional repetitions, by their blocks."""
        return {each.declaration: each for each in self.positional}

    @cached_property
    def leaders(self) -> dict[Repetition, list[Repetition]]:
        """For each positional repetition, all the positional ones it follows, nearest first."""
        by_block = self.by_block
        direct = {
            each: [by_block[block] for block in self._followed(each) if block in by_block]
            for each in self.positional
        }
        found = {}
        for repetition in direct:
            seen = {repetition}
            for each in (chain := [repetition]):
                chain += [other for other in direct[each] if other not in seen]
                seen.update(direct[each])
            found[repetition] = chain[1:]
        return found

    def _followed(self, repetition: Repetition) -> list[Declaration]:
        sources = self.positional[repetition]
        if any(source.dependence.role == "key" for source in sources):
            # `for_each = aws_subnet.a` takes over that block's keys without picking anything.
            sources = sources + self.sources(drivers(repetition))
        # The reads within one argument come from a set, and facts must not depend on its order.
        arguments = list(dict.fromkeys(source.dependence.argument for source in sources))
        read = [(arguments.index(s.dependence.argument), s.block) for s in sources if s.block]
        read.sort(key=lambda each: (each[0], each[1].file.path, each[1].start))
        return list(dict.fromkeys(block for _, block in read))

    @cached_property
    def _candidates(self) -> dict[Repetition, list[ElementSource]]:
        return {each: self.sources(self.identity(each)) for each in self.repetitions}

    @cached_property
    def _positional_blocks(self) -> set[Declaration]:
        """The blocks that take their identity from a list, a pool's size or another of these."""
        followers: dict[Declaration | None, set[Declaration]] = {}
        for repetition, sources in self._candidates.items():
            for source in sources:
                followers.setdefault(source.block, set()).add(repetition.declaration)
        found = {*followers.get(None, ()), *(each.declaration for each in self.resized)}
        for block in (pending := list(found)):
            more = followers.get(block, set()) - found
            found |= more
            pending += more
        return found

    def _shifting(self, sources: Iterable[ElementSource]) -> list[ElementSource]:
        return [source for source in sources if self._can_shift(source.block)]

    def _can_shift(self, block: Declaration | None) -> bool:
        return block is None or block in self._positional_blocks


def _is_pool_among(conventions: Conventions, traced: list[Repetition], block: Declaration) -> bool:
    """Return whether no list says which instance is which. One may be shared out among them."""
    analysis = PositionAnalysis(traced, conventions)
    if block.count and (own := analysis.by_block.get(block)):
        return all(source.dependence.how == "wrapped" for source in analysis.positional[own])
    return analysis.is_plain_pool(block)


def identity_dependences(repetition: Repetition) -> list[Dependence]:
    """Return the dependences by which a position says which element an instance stands for."""
    if repetition.shape.high <= 1 and not repetition.shape.growable:
        return []
    keys = [each for each in repetition.dependences if each.role == "key" and each.how == "index"]
    picks = [each for each in repetition.dependences if each.role == "pick"]
    # Reading a key's own element is a pick only once the key is known to be a position.
    found = keys + [each for each in picks if keys or each.how != "element"]
    sources = {each.source for each in found}
    slots = {source for source in sources if _is_uncounted_slots(repetition, source)}
    return [
        each
        for each in found
        if not (each.source in slots or _is_unlisted(repetition, each) or _is_one_object(each))
    ]


def _is_one_object(pick: Dependence) -> bool:
    """Return whether it wraps round the splat of one object, which every instance then gets."""
    return pick.how == "wrapped" and pick.source.high == 1 and not pick.source.sources


def _is_unlisted(repetition: Repetition, pick: Dependence) -> bool:
    """Return whether a pool picks from a constant, or from what a module makes for each number."""
    if repetition.construct != "count" or drivers(repetition):
        return False
    argument = repetition.declaration.body.arguments.get(pick.argument or "")
    routes = pick.source.routes()
    return bool(routes) and all(
        is_constant(route, argument.expr if argument else None)
        or is_sized_like(route.origin, repetition)
        for route in routes
    )


def _is_uncounted_slots(repetition: Repetition, collection: Shape) -> bool:
    """Return whether it is a table of address slots, which pins a value to each index.

    One that sets the count is a list like any other: it loses a slot with its instance.
    """
    origins = {route.origin for route in collection.routes()}
    counted = (route.origin for each in drivers(repetition) for route in each.source.routes())
    return bool(origins) and all(map(is_slot_table, origins)) and origins.isdisjoint(counted)


def value_dependences(repetition: Repetition) -> list[Dependence]:
    """Return those by which an argument comes from a position. A key of a map is none."""
    return [each for each in repetition.dependences if each.role == "value" and each.how != "maybe"]


def drivers(repetition: Repetition) -> list[Dependence]:
    """Return the dependences that decide how many instances there are."""
    return [each for each in repetition.dependences if each.role == "driver"]


def positional(traced: Sequence[Repetition], conventions: Conventions) -> list[Repetition]:
    """Return the repetitions whose identity comes from a position, data sources included."""
    return list(PositionAnalysis(traced, conventions).positional)


def leaders(
    traced: Sequence[Repetition], conventions: Conventions
) -> dict[Declaration, set[Declaration]]:
    """Return, for each positional block, all those that it follows, directly or not."""
    found = PositionAnalysis(traced, conventions).leaders
    return {each.declaration: {leader.declaration for leader in found[each]} for each in found}


def shifting_argument(repetition: Repetition, conventions: Conventions) -> str | None:
    """Return an argument that comes from a position in a list, although the keys are stable.

    The rule lets lists that are made from one another pass. One may be filtered or reordered, so a
    fix cannot vouch for them.
    """
    sources = PositionAnalysis([repetition], conventions).value_sources(repetition)
    return sources[0].dependence.argument if sources else next(iter(repetition.matched), None)


def _block_of(origin: Origin) -> Declaration | None:
    return origin.declaration if origin.kind == "block" else None
