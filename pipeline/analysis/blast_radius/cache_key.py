"""What the impacts in one root take from lineage, which covers every root of a unit.

Stored impacts are reused while this stays equal, so whatever the package reads of a subject, a
source or a site belongs here. A site in another root's files does not: it is never evaluated.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from contextlib import suppress

from pipeline.analysis.blast_radius.element_names import naming_basis
from pipeline.analysis.blast_radius.positional_blocks import (
    PositionalBlock,
    PositionalBlocks,
    SourceCollection,
    preference,
)
from pipeline.analysis.blast_radius.written_collections import WrittenCollection, files_of
from pipeline.sources.tree import Unreadable
from pipeline.terraform.configs.model import Module
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.lineage.marks import Origin


def basis(
    positional_blocks: PositionalBlocks, modules: Sequence[Module], group: Iterable[Environment]
) -> object:
    """`modules` are all that the root calls, after the root itself."""
    files = files_of(modules, group)
    return [
        [_positional(positional_blocks, each, files) for each in positional_blocks.involved_in(m)]
        for m in modules
    ]


def _positional(
    positional_blocks: PositionalBlocks, positional: PositionalBlock, files: Set[tuple[str, str]]
) -> object:
    declaration = positional.repetition.declaration
    is_measured = declaration in positional_blocks.measured
    behind = positional_blocks.behind(positional) if is_measured else []
    outside = min((name for source in behind for name in source.outside), default=None)
    sources = [
        (
            _source(each),
            [
                _written(positional_blocks, written)
                for written in each.written_collections
                if written.is_within(files)
            ],
        )
        for each in sorted(positional.sources, key=preference)
    ]
    picks = positional.arguments, positional.picks_inside
    return declaration.address, is_measured, picks, outside, sources


def _source(source: SourceCollection) -> object:
    blocks = [(module.tree.repo, module.folder, block.address) for module, block in source.blocks]
    traits = source.shifts, source.drives, source.wraps, source.is_sensitive
    return blocks, traits, sorted(source.arguments), naming_basis(source)


def _written(positional_blocks: PositionalBlocks, written: WrittenCollection) -> object:
    nodes = sorted(
        (n.start, n.end, positional_blocks.written_collections.reads_several(n))
        for n in written.nodes
    )
    return (
        written.order,
        written.origin.kind,
        written.origin.steps,
        nodes,
        _data_digest(written.origin),
    )


def _data_digest(origin: Origin) -> str | None:
    if origin.kind == "file" and origin.module:
        with suppress(Unreadable):
            return origin.module.tree.digest(origin.path)
    return None
