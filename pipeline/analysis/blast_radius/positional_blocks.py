"""The repeated blocks that take something from a position, and the collections behind them."""

from __future__ import annotations

from dataclasses import dataclass, field

from pipeline.analysis.blast_radius.written_collections import WrittenCollection, WrittenCollections
from pipeline.analysis.identity.closed_lists import has_fixed_elements
from pipeline.analysis.identity.field_uses import FieldUse
from pipeline.analysis.identity.keys import KeyRanking
from pipeline.analysis.identity.positional import (
    PositionAnalysis,
    drivers,
    identity_dependences,
    value_dependences,
)
from pipeline.analysis.identity.secret_uses import SecretUses
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.lineage.marks import Origin, taints
from pipeline.terraform.lineage.repetitions import Dependence, Repetition
from pipeline.terraform.lineage.shapes import Shape


@dataclass(eq=False)
class SourceCollection:
    """A collection as one block sees it, put together from any number of `written_collections`.

    It `shifts` the block if positions in it matter, and `drives` it if its size does. `blocks` are
    those whose instances it lists; `outside` names data sources, attributes and the like.
    """

    written_collections: tuple[WrittenCollection, ...]
    blocks: tuple[tuple[Module, Declaration], ...]
    outside: frozenset[str]
    shifts: bool = False
    drives: bool = False
    wraps: bool = False
    is_sensitive: bool = False
    arguments: set[str] = field(default_factory=set)
    dependences: list[Dependence] = field(default_factory=list)
    secret_uses: list[FieldUse] = field(default_factory=list)
    naming_basis: object = None
    rankings: dict[tuple[FieldUse, ...], KeyRanking] = field(default_factory=dict)


@dataclass(eq=False)
class PositionalBlock:
    """A repeated block, the collections behind it, and its `arguments` that depend on a position.

    A module call that `picks_inside` hands its index to the module. `joined_pools` are the
    addresses of the pools that it selects from after a `concat`.
    """

    repetition: Repetition
    sources: list[SourceCollection]
    arguments: list[str]
    picks_inside: bool
    joined_pools: list[str]


class PositionalBlocks:
    """The blocks of a group of modules. `measured` are those that a removal may shift."""

    def __init__(self, positions: PositionAnalysis) -> None:
        self.written_collections = WrittenCollections()
        self._routes, self._secret_uses = positions.routes, SecretUses(positions.repetitions)
        self._joined_pools = positions.joined_pools
        self._repetitions = {each.declaration: each for each in positions.repetitions}
        self._blocks: dict[Declaration, PositionalBlock | None] = {}
        self.measured = {
            declaration: positional
            for declaration, repetition in self._repetitions.items()
            if declaration.kind in ("resource", "module")
            and (repetition in positions.positional or positions.value_sources(repetition))
            and (positional := self.of(declaration))
        }
        # A baseline watches only the collections that are registered before it is evaluated.
        for each in self.measured.values():
            self.behind(each)

    def of(self, declaration: Declaration) -> PositionalBlock | None:
        """Return the block with its sources, or None if no collection can reorder it."""
        if declaration not in self._blocks:
            repetition = self._repetitions.get(declaration)
            self._blocks[declaration] = self._positional(repetition) if repetition else None
        return self._blocks[declaration]

    def involved_in(self, module: Module) -> list[PositionalBlock]:
        """Return the module's blocks that are measured, or that a measured one follows."""
        return [
            positional for each in module.declarations if (positional := self._blocks.get(each))
        ]

    def behind(self, first: PositionalBlock) -> list[SourceCollection]:
        """Return the sources that shift the block or one that it follows, and register them."""
        chain, sources = [first], []
        for positional in chain:
            for source in filter(lambda each: each.shifts, positional.sources):
                sources.append(source)
                followed = dict.fromkeys(self.of(block) for _, block in source.blocks)
                chain += [each for each in followed if each and each not in chain]
        return sources

    def collections_at(self, origins: list[Origin]) -> tuple[set[WrittenCollection], set[str]]:
        """Return the written collections and the `outside` names at the origins, or behind them."""
        blocks = [each.declaration for each in origins if each.kind == "block" and each.declaration]
        followed = [s for block in blocks if (p := self.of(block)) for s in self.behind(p)]
        written = {found for origin in origins if (found := self.written_collections.at(origin))}
        outside = {origin.name for origin in origins if origin.kind == "outside"}
        return (
            written.union(*[source.written_collections for source in followed]),
            outside.union(*[source.outside for source in followed]),
        )

    def _positional(self, repetition: Repetition) -> PositionalBlock | None:
        shifting = identity_dependences(repetition) + value_dependences(repetition)
        is_keyed = repetition.construct == "for_each"
        if not shifting and not is_keyed:
            return None
        sources: dict[object, SourceCollection] = {}
        for dependence in (*shifting, *drivers(repetition)):
            if fresh := self._source(dependence.source):
                source = sources.setdefault(
                    (fresh.written_collections, fresh.blocks, fresh.outside), fresh
                )
                _note(source, dependence)
                # Whoever lists the instances of a keyed block gets them in the order of its keys.
                source.shifts |= not shifting
        names = sorted({name for source in sources.values() for name in source.arguments})
        is_inside = any(each.role == "pick" and each.argument is None for each in shifting)
        pools = [each.address for each in self._joined_pools(repetition)]
        return PositionalBlock(repetition, list(sources.values()), names, is_inside, pools)

    def _source(self, shape: Shape) -> SourceCollection | None:
        origins = [route.origin for route in self._routes(shape)]
        if origins and all(origin.kind == "range" for origin in origins):
            return None
        written_collections = {
            written
            for origin in origins
            if not has_fixed_elements(origin) and (written := self.written_collections.at(origin))
        }
        blocks = [
            (origin.module, origin.declaration)
            for origin in origins
            if origin.kind == "block" and origin.module and origin.declaration
        ]
        return SourceCollection(
            tuple(sorted(written_collections, key=lambda written: written.order)),
            tuple(sorted(set(blocks), key=lambda block: (block[0].folder, block[1].address))),
            frozenset(origin.name for origin in origins if origin.kind == "outside"),
            secret_uses=self._secret_uses.of([shape]),
        )


def preference(source: SourceCollection) -> tuple[object, ...]:
    """Return a sort key. Sources come in no fixed order, and results must not depend on that."""
    places = [written.order for written in source.written_collections]
    blocks = [(module.folder, declaration.address) for module, declaration in source.blocks]
    return not source.shifts, not source.drives, source.wraps, places, blocks


def _note(source: SourceCollection, dependence: Dependence) -> None:
    source.dependences.append(dependence)
    source.drives |= dependence.role == "driver"
    source.shifts |= dependence.role != "driver"
    source.wraps |= dependence.how == "wrapped"
    source.is_sensitive |= bool(taints(dependence.source.element.marks, "sensitive"))
    if dependence.argument:
        source.arguments.add(dependence.argument.partition(".")[0])
